// `/diff`, `/undo` and `/redo`: for the conversation's last message that changed a file, or for a project by its name.
import { asData, asNote } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import type { FileDiff } from "../../history/patch.ts";
import type { Reverted, Verb } from "../../history/revert.ts";
import { isUndone, roundsOf } from "../../history/rounds.ts";
import { fileLines, revertedText, statText } from "../../history/texts.ts";
import { messagesIn, UserError } from "../../i18n/messages.ts";
import type { SlashCommand, SlashCommands } from "../../sessions/commands/slash.ts";
import { lastRunOf } from "../../sessions/store/runs.ts";
import { appendEntries } from "../../sessions/store/transcripts.ts";
import type { Caller } from "../../sessions/tools/define.ts";
import type { Change, Tx } from "../../store/store.ts";

const MAX_PATCH_CHARS = 12_000;
const SKIP_CLASHES = /(^|\s)--skip-clashes(?=\s|$)/i;

/** Or the agent would go on from files that are no longer there. */
async function tellAgent(tx: Tx, caller: Caller, verb: Verb, { files }: Reverted): Promise<void> {
  const run = await lastRunOf(tx.db, caller.key);
  if (run?.state !== "ended" || run.sessionId !== caller.id) return;
  const text = `${asNote(prompt("agent/files-reverted", { verb }))}\n${asData(fileLines(files, messagesIn()))}`;
  await appendEntries(tx, run, [{ role: "user", text }]);
}

export function historyCommands(deps: Deps<"store" | "history" | "projectHistory" | "projectViews">): SlashCommands {
  const { store, history, projectHistory, projectViews } = deps;

  async function lastDiffIn(scopeId: string): Promise<FileDiff[]> {
    const rounds = (await roundsOf(store.db, scopeId)).filter((round) => !isUndone(round));
    for (const last of new Set(rounds.map(({ number }) => number).reverse())) {
      const diffs = await history.diffOf(rounds.filter(({ number }) => number === last));
      if (diffs.length > 0) return diffs;
    }
    return [];
  }

  const revert =
    (verb: Verb): SlashCommand =>
    async (text, { caller, t, commit }) => {
      if (caller.depth > 0) throw new UserError((t) => t.slash.topLevelOnly);
      const [name, skipClashes] = [text.replace(SKIP_CLASHES, "").trim(), SKIP_CLASHES.test(text)];
      const commitAndTell = (change: Change<Reverted>) =>
        commit(async (tx) => {
          const result = await change(tx);
          await tellAgent(tx, caller, verb, result);
          return result;
        });
      const options = { skipClashes, commit: commitAndTell };
      const reverted = name
        ? await projectHistory.revert((await projectViews.findPlanned(name)).id, verb, options)
        : await history.revert(caller.scopeId, verb, options);
      return revertedText(reverted, verb, `/${verb === "undo" ? "redo" : "undo"} ${name}`.trim(), t);
    };

  return {
    async diff(name, { caller, t }) {
      const diffs = await (name
        ? projectHistory.diff((await projectViews.findPlanned(name)).id)
        : lastDiffIn(caller.scopeId));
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
