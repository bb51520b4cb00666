// `/subagents`.
import { asNote, disarm } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import { findAgent } from "../../config/config.ts";
import { THINKING } from "../../config/schema.ts";
import { durationText, usageText } from "../../i18n/figures.ts";
import { UserError } from "../../i18n/messages.ts";
import { oneOf } from "../../input/fields.ts";
import type { Tx } from "../../store/store.ts";
import { headAndTail } from "../../tools/long-text.ts";
import type { SessionDeps } from "../engine.ts";
import { spoken } from "../replies.ts";
import { requireWritable } from "../service.ts";
import { childRuns, lastRunOf, openRunOf } from "../store/runs.ts";
import { readTranscript, usageOfSession } from "../store/transcripts.ts";
import { childSummaries, dialogueOf, summarizeSession } from "../summary.ts";
import { prepareSpawn } from "../tools/spawn.ts";
import {
  findChild,
  firstWord,
  runSlash,
  type SlashCommand,
  type SlashCommands,
  summariesText,
  summaryLine,
} from "./slash.ts";

const usage = (form: string) => new UserError((t) => t.slash.usage(form));

/** Kills the children, but not a project that was dispatched, which does not belong to the chat. Gives how many. */
export async function killChildren(
  { lifecycle }: SessionDeps,
  tx: Tx,
  parentKey: string,
  options?: { isUnheard: boolean },
): Promise<number> {
  const runs = (await childRuns(tx.db, parentKey)).filter(({ wait }) => wait?.for !== "scope");
  for (const { sessionKey } of runs) await lifecycle.kill(tx, sessionKey, options);
  return runs.length;
}

export const steerOf = (message: string) =>
  ({ kind: "steer", text: `${asNote(prompt("session/steer"))}\n${message}` }) as const;

/** Takes `--name value` off the text. */
function takeFlag(text: string, name: string): [value: string | undefined, rest: string] {
  const flag = new RegExp(`(?:^|\\s)--${name}[=\\s]\\s*(\\S+)(?=(?:\\s+--\\w+[=\\s]\\s*\\S+)*\\s*$)`, "i");
  return [flag.exec(text)?.[1], text.replace(flag, "").trim()];
}

export function subagentsCommand(engine: SessionDeps): SlashCommand {
  const { config, store, lifecycle } = engine;

  const write =
    (kind: "send" | "steer"): SlashCommand =>
    async (text, { caller, t, commit }) => {
      const [target, typed] = firstWord(text);
      if (!typed) throw usage(`/subagents ${kind} TARGET MESSAGE`);
      if (caller.depth > 0) throw new UserError((t) => t.slash.topLevelOnly);
      const message = config.secrets.mask(disarm(typed));
      return commit(async (tx) => {
        const child = await findChild(tx.db, caller.key, target);
        await requireWritable(engine, tx, child);
        await lifecycle.post(
          tx,
          child.key,
          kind === "steer" ? steerOf(message) : { kind: "message", text: message, announces: true },
        );
        return t.slash.sent(child.settings.label);
      });
    };

  const commands: SlashCommands = {
    list: async (_, { caller, t }) => summariesText(await childSummaries(store.db, caller.key), t),

    async info(text, { caller, t }) {
      const child = await findChild(store.db, caller.key, text.replace(/^["“]|["”]$/g, ""));
      const [card, run] = [await summarizeSession(store.db, child), await lastRunOf(store.db, child.key)];
      const said = run?.outcome && (run.outcome.status === "success" ? run.outcome.result : run.outcome.error);
      const spent = `${durationText(card.runTimeMs)} · ${usageText(await usageOfSession(store.db, child), t)}`;
      const facts = t.slash.info(child.key, card.runId ?? "", config.home.transcriptOf(child.agentId, child.id));
      return [summaryLine(card, t), spent, facts, said && headAndTail(spoken(said), 2000)].filter(Boolean).join("\n");
    },

    async log(text, { caller, t }) {
      const [target, count] = firstWord(text);
      if (!/^([1-9]\d*)?$/.test(count)) throw usage("/subagents log TARGET [COUNT]");
      const lines = await readTranscript(store.db, (await findChild(store.db, caller.key, target)).id);
      const shown = dialogueOf(
        lines.map(({ entry }) => entry),
        true,
      ).slice(-Number(count || 20));
      return (
        shown.map(({ role, text }) => `${t.slash.roles[role]}: ${headAndTail(text, 1000)}`).join("\n") ||
        t.slash.emptyLog
      );
    },

    kill: (text, { caller, t, commit }) =>
      commit(async (tx) => {
        if (text.toLowerCase() === "all") return t.slash.killed(await killChildren(engine, tx, caller.key));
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
      if (caller.depth > 0) throw new UserError((t) => t.slash.topLevelOnly);
      const { id } = findAgent(config, agentId.toLowerCase());
      const prepared = await prepareSpawn(engine, caller, {
        agentId: id,
        task: config.secrets.mask(task),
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
