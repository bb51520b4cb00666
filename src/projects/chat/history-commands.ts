// `/diff`, `/undo` and `/redo`: for the conversation's last message that changed a file, or for a project by its name.

import { asData, asNote } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import { type Round, roundsSetOffBy } from "../../history/rounds.ts";
import { fileLines, revertedText, statText } from "../../history/texts.ts";
import { inOrderFor, type Reverted, type Verb } from "../../history/undo/revert.ts";
import { messagesIn } from "../../i18n/messages.ts";
import type { SlashCommand, SlashCommands } from "../../sessions/commands/slash.ts";
import { requireTopLevel } from "../../sessions/commands/slash.ts";
import { lastRunOf } from "../../sessions/store/runs.ts";
import { appendEntries } from "../../sessions/store/transcripts.ts";
import type { Caller } from "../../sessions/tools/define.ts";
import type { Change, Tx } from "../../store/store.ts";

const MAX_PATCH_CHARS = 12_000;
const KEEP_BOTH = /(^|\s)--keep-both(?=\s|$)/i;

/** Notes an undo or a redo in the transcript, so that the agent does not rely on files that have changed. */
async function tellAgent(tx: Tx, caller: Caller, verb: Verb, { files }: Reverted): Promise<void> {
  const run = await lastRunOf(tx.db, caller.key);
  if (run?.state !== "ended" || run.sessionId !== caller.id) return;
  const text = `${asNote(prompt("agent/files-reverted", { verb }))}\n${asData(fileLines(files, messagesIn()))}`;
  await appendEntries(tx, run, [{ role: "user", text }]);
}

export function historyCommands(deps: Deps<"store" | "history" | "projectHistory" | "projectViews">): SlashCommands {
  const { store, history, projectHistory, projectViews } = deps;

  /** The rows of the round that `verb` would take. Those whose commands only looked are passed over. */
  async function lastRoundFor(verb: Verb, caller: Caller): Promise<Round[]> {
    const rounds = await roundsSetOffBy(store.db, caller);
    for (const { scopeId, number, commits, revert } of inOrderFor(verb, rounds)) {
      const rows = rounds.filter((round) => round.scopeId === scopeId && round.number === number);
      if (commits || revert || (await history.filesOf(rows)).length > 0) return rows;
    }
    return [];
  }

  /** The project that was named, or else the one that has done the round. */
  async function projectFor(name: string, [round]: Round[], caller: Caller): Promise<string | undefined> {
    if (name) return (await projectViews.findPlanned(name)).id;
    return round?.scopeId === caller.scopeId ? undefined : round?.scopeId;
  }

  const revert =
    (verb: Verb): SlashCommand =>
    async (text, { caller, t, commit }) => {
      requireTopLevel(caller);
      const [name, keepBoth] = [text.replace(KEEP_BOTH, "").trim(), KEEP_BOTH.test(text)];
      const commitAndTell = (change: Change<Reverted>) =>
        commit(async (tx) => {
          const result = await change(tx);
          await tellAgent(tx, caller, verb, result);
          return result;
        });
      const options = { keepBoth, commit: commitAndTell };
      const projectId = await projectFor(name, name ? [] : await lastRoundFor(verb, caller), caller);
      const reverted = projectId
        ? await projectHistory.revert(projectId, verb, options)
        : await history.revert(caller.scopeId, verb, options);
      return revertedText(reverted, verb, `/${verb === "undo" ? "redo" : "undo"} ${name}`.trim(), t);
    };

  return {
    async diff(name, { caller, t }) {
      const rows = name ? [] : await lastRoundFor("undo", caller);
      const projectId = await projectFor(name, rows, caller);
      const diffs = await (projectId ? projectHistory.diff(projectId) : history.diffOf(rows));
      if (diffs.length === 0) return t.history.noChanges;
      const patch = diffs.map((diff) => diff.patch).join("");
      const stat = statText(diffs, t);
      if (stat.length > MAX_PATCH_CHARS) return `${fileLines(diffs, t)}\n${t.history.tooLong}`;
      return `${stat}\n${patch.length > MAX_PATCH_CHARS ? t.history.tooLong : `\n${patch.trimEnd()}`}`;
    },
    undo: revert("undo"),
    redo: revert("redo"),
  };
}
