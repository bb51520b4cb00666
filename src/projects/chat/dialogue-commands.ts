// `/answer` and `/follow-up`, and a reply on a channel that does the same. A command is about this conversation's own
// project, unless its first word names another.

import { UserError } from "../../i18n/messages.ts";
import type { Subject } from "../../outbox/outbox.ts";
import {
  firstWord,
  requireTopLevel,
  type SlashCommand,
  type SlashCommands,
  type SlashContext,
} from "../../sessions/commands/slash.ts";
import { readScope } from "../../sessions/store/scopes.ts";
import type { Caller } from "../../sessions/tools/define.ts";
import { isUnfinished, type ProjectHeader, type ProjectRef } from "../lifecycle.ts";
import type { OpenQuestion } from "../questions/service.ts";
import { slashAnswer } from "../questions/text.ts";
import { projectNamed } from "../store.ts";
import { passOnAttachments } from "./attachments.ts";
import { type DispatchDeps, fromFollowUp, reportTo } from "./submit.ts";

async function passOnAnswer(deps: DispatchDeps, question: OpenQuestion, text: string, context: SlashContext) {
  const { caller, t, commit } = context;
  const { change } = await deps.questions.prepareAnswer(question.of.id, { text, questionId: question.id });
  await commit(async (tx) => {
    const here = { origin: caller.key, replyTo: caller.settings.chat?.address };
    if (question.taskId !== undefined) await reportTo(deps, tx, question.of.id, here);
    await passOnAttachments(deps, tx, caller, question.of.id, question.askedAt);
    await change(tx);
  });
  return t.questions.passedOn(question.taskId ?? t.questions.planner);
}

async function startFollowUp(deps: DispatchDeps, project: ProjectRef, text: string, context: SlashContext) {
  await context.commit(await fromFollowUp(deps, context.caller, project, text));
  return context.t.followUps.planned(project.name);
}

/** A reply to a question answers it. A reply to a report is a follow-up, unless the project waits for one answer. */
export async function replyToProject(deps: DispatchDeps, subject: Subject, text: string, context: SlashContext) {
  const { projectId, questionId } = subject;
  const open = await deps.questions.open(projectId);
  const [question, ...others] = open.filter(({ id }) => id === (questionId ?? id));
  if (question && others.length === 0) return passOnAnswer(deps, question, text, context);
  if (questionId) throw new UserError((t) => t.questions.isClosed);
  return startFollowUp(deps, await deps.projectViews.findPlanned(projectId), text, context);
}

export function dialogueCommands(deps: DispatchDeps): SlashCommands {
  const { store, questions, projectViews: views } = deps;

  /** The project or request that the text begins with, if any, and the rest of the text. */
  async function subjectOf(text: string): Promise<[ProjectHeader | undefined, string]> {
    const [name, rest] = firstWord(text);
    return (await projectNamed(store.db, name)) ? [await views.find(name), rest] : [undefined, text];
  }

  async function ownAmong<Work extends { id: string }>(all: Work[], caller: Caller): Promise<Work[]> {
    const origins = await Promise.all(all.map(async ({ id }) => (await readScope(store.db, id)).settings.origin));
    return all.filter((_, index) => origins[index] === caller.key);
  }

  const answer: SlashCommand = async (typed, context) => {
    const { caller } = context;
    requireTopLevel(caller);
    const [named, afterName] = await subjectOf(typed);
    const all = [...(await views.list()).filter(isUnfinished), ...(await views.requests())];
    const openIn = async (some: { id: string }[]) => {
      const found = (await Promise.all(some.map(({ id }) => questions.open(id)))).flat();
      return [...new Map(found.map((question) => [question.id, question])).values()];
    };
    const open = await openIn(named ? [named] : await ownAmong(all, caller));
    const [taskId, afterTask] = firstWord(afterName);
    const exact = named && open.find((question) => question.taskId === taskId.normalize("NFC"));
    const question = exact ?? (open.length === 1 ? open[0] : undefined);
    const text = exact ? afterTask : afterName;
    if (!question || !text) {
      const forms = (await openIn(all)).map(({ of, taskId }) => slashAnswer(of.name, ...(taskId ? [taskId] : [])));
      throw new UserError((t) => (forms.length > 0 ? t.slash.usage(forms.join("\n")) : t.questions.none));
    }
    return passOnAnswer(deps, question, text, context);
  };

  const followUp: SlashCommand = async (typed, context) => {
    const { caller } = context;
    requireTopLevel(caller);
    const [named, text] = await subjectOf(typed);
    const byAge = (a: ProjectHeader, b: ProjectHeader) => a.updatedAt - b.updatedAt;
    const project = named
      ? await views.findPlanned(named.id)
      : (await ownAmong(await views.list(), caller)).sort(byAge).at(-1);
    if (!project || !text) throw new UserError((t) => t.slash.usage("/follow-up PROJECT REQUEST"));
    return startFollowUp(deps, project, text, context);
  };

  return { answer, "follow-up": followUp };
}
