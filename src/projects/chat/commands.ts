// The slash commands about projects.

import { UserError } from "../../i18n/messages.ts";
import type { SlashCommand, SlashCommands } from "../../sessions/commands/slash.ts";
import { firstWord, requireTopLevel } from "../../sessions/commands/slash.ts";
import type { Caller } from "../../sessions/tools/define.ts";
import { labelFrom } from "../../sessions/tools/spawn.ts";
import { isUnfinished } from "../lifecycle.ts";
import { refuseInputs } from "../plan/input-values.ts";
import { questionText, slashAnswer } from "../questions/text.ts";
import { nextStepsOf } from "../views/next-steps.ts";
import { passOnAttachments } from "./attachments.ts";
import { type DispatchDeps, fromPlan, fromRequest, reportTo } from "./submit.ts";
import { leadingFlags } from "./template-commands.ts";

const RECENT = 5;

export function projectCommands(deps: DispatchDeps): SlashCommands {
  const { config, projects, projectViews: views } = deps;

  /** The checkpoint that `[PROJECT [TASK]]` at the start of the text names, or the only one that waits, and the rest as a note. */
  async function checkpointIn(text: string, caller: Caller) {
    const waiting = [];
    for (const { id, updatedAt } of (await views.list()).filter(isUnfinished)) {
      const { file } = await views.snapshot(id);
      const isOurs = (await views.settings(id)).origin === caller.key;
      const checkpoints = file.tasks.filter(({ type, status }) => type === "checkpoint" && status === "waiting");
      waiting.push(...checkpoints.map((task) => ({ id, name: file.project, taskId: task.id, isOurs, updatedAt })));
    }
    const [name, afterName] = firstWord(text);
    const [taskId, afterTask] = firstWord(afterName);
    const inProject = waiting.filter((one) => one.name.toLowerCase() === name.toLowerCase());
    const exact = inProject.filter((one) => one.taskId === taskId);
    // With words that name no project, it cannot be told whether they are a note or a slip.
    const [only, ...others] =
      exact.length > 0 ? exact : text === "" ? waiting.filter(({ isOurs }) => isOurs) : afterName ? [] : inProject;
    if (only && others.length === 0) return { ...only, note: afterTask.replace(/^--note[=\s]\s*/i, "") };
    const listed = waiting.map((one) => `${one.name} ${one.taskId}`);
    throw new UserError((t) => t.slash.whichCheckpoint(listed));
  }

  const decide =
    (type: "approve" | "reject"): SlashCommand =>
    async (text, { caller, t, commit }) => {
      const { id, name, taskId, note, updatedAt } = await checkpointIn(text, caller);
      if (type === "reject" && !note) throw new UserError((t) => t.slash.usage("/reject PROJECT TASK NOTE"));
      requireTopLevel(caller);
      const decision = await projects.prepareDecision(id, { type, taskId, note });
      await commit(async (tx) => {
        await reportTo(deps, tx, id, { origin: caller.key, replyTo: caller.settings.chat?.address });
        if (type === "reject") await passOnAttachments(deps, tx, caller, id, updatedAt);
        await decision(tx);
      });
      return t.slash.decided[type](name, taskId);
    };

  return {
    async dispatch(text, { caller, t, commit }) {
      if (!text) throw new UserError((t) => t.slash.usage("/dispatch REQUEST"));
      requireTopLevel(caller);
      const { template, set, rest: request } = leadingFlags(text);
      if (template) {
        await commit(await fromPlan(deps, caller, { template, request, set }));
        return t.templates.started(template);
      }
      refuseInputs(set);
      await commit(await fromRequest(deps, caller, config().secrets.mask(text)));
      return t.slash.dispatched;
    },
    async status(text, { t }) {
      const recent = (await views.list()).filter(
        (one, index, all) => isUnfinished(one) || index >= all.length - RECENT,
      );
      const blocks = [];
      for (const { id } of text ? [await views.find(text)] : [...recent, ...(await views.requests())]) {
        const view = await views.get(id);
        if (!("file" in view)) {
          blocks.push(`${view.name} · ${t.projectStatus[view.status]} · ${labelFrom(view.error ?? view.request.text)}`);
          const { question } = view.request;
          if (question && view.status === "waiting")
            blocks.push(questionText(question, undefined, t), `  ${slashAnswer(view.name)}`);
          continue;
        }
        const { file } = view;
        const tally = t.report.tally(file.tasks.filter(({ status }) => status === "done").length, file.tasks.length);
        const tasks = text ? file.tasks.slice(0, 50).map((task) => `  ${task.id}: ${t.status[task.status]}`) : [];
        blocks.push(`${file.project} · ${t.projectStatus[file.status]} · ${tally}`);
        blocks.push(...tasks, ...nextStepsOf(file, t, "chat").slice(0, 5));
      }
      return blocks.join("\n") || t.cli.noProjects;
    },
    async cancel(text, { caller, t, commit }) {
      if (!text) throw new UserError((t) => t.slash.usage("/cancel PROJECT"));
      requireTopLevel(caller);
      const project = await views.findOpenWork(text);
      if (!isUnfinished(project) && project.phase !== "failed") return t.slash.hasEnded(project.name);
      await commit((tx) => projects.cancel(tx, project.id));
      return t.request.cancelled(project.name);
    },
    approve: decide("approve"),
    reject: decide("reject"),
  };
}
