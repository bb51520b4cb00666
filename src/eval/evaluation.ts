// An evaluation's folder in the home, and its trials in the order in which they run.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { Home } from "../config/home.ts";
import { UserError } from "../i18n/messages.ts";
import { ensureWritable } from "../input/files.ts";
import { nameFrom } from "../projects/names.ts";
import { tryFileLock } from "../store/sqlite/lock-files.ts";
import { capsFor, type Design } from "./design.ts";
import type { Trial } from "./trial.ts";
import { TrialLog, type TrialResult } from "./trial-log.ts";

/** It is written last, so an evaluation that has it is finished. */
const RESULTS = "results.json";

export interface Evaluation {
  resultsFile: string;
  pageFile: string;
  /** A block is one job and repeat under every model and arm, so a run that stops has treated them alike. */
  blocks: Trial[][];
  close(): void;
}

function stemOf({ suite, jobs, ...rest }: Design): string {
  const identity = JSON.stringify([jobs.map(({ name, digest }) => [name, digest]), rest]);
  return `${nameFrom(suite)}-${createHash("sha256").update(identity).digest("hex").slice(0, 8)}`;
}

function blocksOf(design: Design, folder: string): Trial[][] {
  const { jobs, arms, models, repeat: repeats } = design;
  const blocks: Trial[][] = [];
  let number = 0;
  for (let repeat = 1; repeat <= repeats; repeat++) {
    for (const [index, job] of jobs.entries()) {
      // The arms take turns to go first, since a provider's cache makes the later ones cheaper.
      const first = (index + repeat - 1) % arms.length;
      const order = [...arms.slice(first), ...arms.slice(0, first)];
      // Agents see their path, so it names neither the job nor the arm.
      const nextLog = () => new TrialLog(path.join(folder, "trials", String(++number)));
      blocks.push(
        models.flatMap((model) =>
          order.map((arm) => ({ job, arm, model, repeat, caps: capsFor(design, model), log: nextLog() })),
        ),
      );
    }
  }
  return blocks;
}

/** Opens the unfinished evaluation of this design, or else a new one. Refuses if another process has it. */
export function openEvaluation(home: Home, design: Design): Evaluation {
  ensureWritable(home.evals, 0o700);
  const stem = stemOf(design);
  const lock = tryFileLock(path.join(home.evals, `.${stem}.lock`));
  if (!lock) throw new UserError((t) => t.eval.isRunning, "untimely");
  const at = (number: number, name = "") => path.join(home.evals, `${stem}-${number}`, name);
  const numbers = fs.readdirSync(home.evals).map((name) => Number(name.split(`${stem}-`)[1]) || 0);
  const latest = Math.max(1, ...numbers);
  const number = fs.existsSync(at(latest, RESULTS)) ? latest + 1 : latest;
  return {
    resultsFile: at(number, RESULTS),
    pageFile: at(number, "report.html"),
    blocks: blocksOf(design, at(number)),
    close: () => lock.close(),
  };
}

/** The results of the blocks that are complete. */
export const comparableResults = ({ blocks }: Evaluation): TrialResult[] =>
  blocks.flatMap((block) => {
    const results = block.flatMap(({ log }) => log.state.result ?? []);
    return results.length === block.length ? results : [];
  });
