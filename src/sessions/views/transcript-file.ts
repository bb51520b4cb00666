// The copy of each transcript as JSON Lines. The store is the truth, so a failure to write it is ignored.

import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeCopy } from "../../input/write.ts";
import type { Tx } from "../../store/store.ts";
import type { Run } from "../store/runs.ts";
import type { StoredEntry } from "../store/transcripts.ts";
import { readTranscript } from "../store/transcripts.ts";

const lineOf = ({ runId, at, entry }: StoredEntry) => `${JSON.stringify({ at: new Date(at), runId, ...entry })}\n`;

function endsWith(file: string, text: string): boolean {
  const [expected, found] = [Buffer.from(text), Buffer.from(text).fill(0)];
  try {
    const descriptor = fs.openSync(file, "r");
    try {
      fs.readSync(descriptor, found, 0, found.length, Math.max(0, fs.fstatSync(descriptor).size - found.length));
    } finally {
      fs.closeSync(descriptor);
    }
  } catch {}
  return found.equals(expected);
}

/** Appends a run that has ended, given its `readRunTail`. A file that a crash or a fork has left behind is written whole. */
export async function exportRun(tx: Tx, file: string, run: Run, tail: readonly StoredEntry[]): Promise<void> {
  const previous = tail.find(({ runId }) => runId !== run.id);
  const appends = previous !== undefined && endsWith(file, lineOf(previous));
  const entries = appends ? tail.slice(1) : previous ? await readTranscript(tx.db, run.sessionId) : tail;
  tx.onCommit(async () => {
    // The next turn sends its request first, and this is written while that is on its way.
    await sleep(0);
    const text = entries.map(lineOf).join("");
    try {
      if (appends) return fs.appendFileSync(file, text);
      fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
      writeCopy(file, text);
    } catch {}
  });
}
