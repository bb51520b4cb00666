// `/subagents`.

import { escapeTags, stripNotes, stripTags } from "../../agent/marking.ts";
import { findAgent } from "../../config/config.ts";
import { THINKING } from "../../config/schema.ts";
import { durationText, usageText } from "../../i18n/figures.ts";
import { UserError } from "../../i18n/messages.ts";
import { oneOf } from "../../input/fields.ts";
import { headAndTail } from "../../tools/long-text.ts";
import { lastRunOf, openRunOf } from "../store/runs.ts";
import { readEntries } from "../store/transcripts.ts";
import { usageOfSession } from "../store/usage.ts";
import type { SpawnDeps } from "../tools/spawn.ts";
import { prepareSpawn } from "../tools/spawn.ts";
import { steerOf } from "../turn/inbox-messages.ts";
import { outcomeText, spoken } from "../views/replies.ts";
import { childSummaries, dialogueOf, summarizeSession } from "../views/summary.ts";
import {
  findChild,
  firstWord,
  requireTopLevel,
  runSlash,
  type SlashCommand,
  type SlashCommands,
  summariesText,
  summaryLine,
} from "./slash.ts";

const usage = (form: string) => new UserError((t) => t.slash.usage(form));

/** Takes `--name value` off the text. */
function takeFlag(text: string, name: string): [value: string | undefined, rest: string] {
  const flag = new RegExp(`(?:^|\\s)--${name}[=\\s]\\s*(\\S+)(?=(?:\\s+--\\w+[=\\s]\\s*\\S+)*\\s*$)`, "i");
  return [flag.exec(text)?.[1], text.replace(flag, "").trim()];
}

export function subagentsCommand(deps: SpawnDeps): SlashCommand {
  const { config, store, lifecycle } = deps;

  const write =
    (kind: "send" | "steer"): SlashCommand =>
    async (text, { caller, t, commit }) => {
      const [target, typed] = firstWord(text);
      if (!typed) throw usage(`/subagents ${kind} TARGET MESSAGE`);
      requireTopLevel(caller);
      const message = config().secrets.mask(escapeTags(typed));
      return commit(async (tx) => {
        const child = await findChild(tx.db, caller.key, target);
        await lifecycle.requireWritable(tx.db, child);
        const followUp = { kind: "message", text: message, announces: true } as const;
        await lifecycle.post(tx, child.key, kind === "steer" ? steerOf(message) : followUp);
        return t.slash.sent(child.settings.label);
      });
    };

  const commands: SlashCommands = {
    list: async (_, { caller, t }) => summariesText(await childSummaries(store.db, caller.key), t),

    async info(text, { caller, t }) {
      const child = await findChild(store.db, caller.key, text.replace(/^["“]|["”]$/g, ""));
      const [summary, run] = [await summarizeSession(store.db, child), await lastRunOf(store.db, child.key)];
      const said = run?.outcome && outcomeText(run.outcome);
      const spent = `${durationText(summary.runTimeMs)} · ${usageText(await usageOfSession(store.db, child), t)}`;
      const facts = t.slash.info(child.key, summary.runId ?? "", config().home.transcriptOf(child.agentId, child.id));
      return [summaryLine(summary, t), spent, facts, said && headAndTail(spoken(said), 2000)]
        .filter(Boolean)
        .join("\n");
    },

    async log(text, { caller, t }) {
      const [target, count] = firstWord(text);
      if (!/^([1-9]\d*)?$/.test(count)) throw usage("/subagents log TARGET [COUNT]");
      const { id } = await findChild(store.db, caller.key, target);
      const said = dialogueOf(await readEntries(store.db, id), true);
      const shown = said
        .map(({ role, text }) => ({ role, text: role === "user" ? stripTags(stripNotes(text)).text : text }))
        .filter(({ text }) => text !== "")
        .slice(-Number(count || 20));
      return (
        shown.map(({ role, text }) => `${t.slash.roles[role]}: ${headAndTail(text, 1000)}`).join("\n") ||
        t.slash.emptyLog
      );
    },

    kill: (text, { caller, t, commit }) =>
      commit(async (tx) => {
        if (text.toLowerCase() === "all") return t.slash.killed(await lifecycle.killChildren(tx, caller.key));
        const child = await findChild(tx.db, caller.key, text.replace(/^["“]|["”]$/g, ""));
        if ((await openRunOf(tx.db, child.key))?.wait?.for === "scope")
          throw new UserError((t) => t.slash.isProject(child.settings.label));
        return (await lifecycle.kill(tx, child.key)) ? t.slash.killed(1) : t.slash.hasEnded(child.settings.label);
      }),

    send: write("send"),
    steer: write("steer"),

    async spawn(text, { caller, t, commit }) {
      const [agentId, flagged] = firstWord(text);
      const [model, rest] = takeFlag(flagged, "model");
      const [level, task] = takeFlag(rest, "thinking");
      const thinking = oneOf(THINKING).optional().safeParse(level);
      if (!task || !thinking.success)
        throw usage(`/subagents spawn AGENT TASK [--model MODEL] [--thinking ${THINKING.join("|")}]`);
      requireTopLevel(caller);
      const { id } = findAgent(config(), agentId.toLowerCase());
      const prepared = await prepareSpawn(deps, caller, {
        agentId: id,
        task: config().secrets.mask(task),
        model,
        thinking: thinking.data,
      });
      const answer = typeof prepared === "function" ? await commit(prepared) : prepared;
      if (answer.status !== "accepted") throw new UserError((t) => t.slash.cannotSpawn(id));
      return t.slash.spawned(id, String(answer.runId).slice(0, 8));
    },
  };
  return (text, context) => runSlash(commands, "/subagents ", text || "list", context);
}
