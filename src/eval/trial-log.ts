// What a trial keeps beside its store, so that it can go on after a crash and is paid for once.
import fs from "node:fs";
import path from "node:path";
import { orUndefined } from "../input/or-undefined.ts";
import { writeCopy, writeFile } from "../input/write.ts";
import type { Usage } from "../models/usage.ts";
import type { Verdict } from "../projects/views/outcome.ts";
import type { Arm } from "./arms.ts";
import type { CheckResult } from "./hidden-check.ts";

/** A crash loses no more than this of a trial's time. */
const TICK_MS = 1000;

/** What Muster itself said of the last round. `unfinished`: it was blocked, or got no plan. */
export type Claim = Verdict["outcome"] | "capped" | "unfinished";

export interface TrialResult {
  job: string;
  arm: Arm;
  model: string;
  /** From 1. */
  repeat: number;
  solved: boolean;
  claim: Claim;
  wasTeam: boolean;
  usage: Usage;
  ms: number;
  check: Omit<CheckResult, "hasPassed">;
  folder: string;
}

interface State {
  /** Each round's project or request. It is saved before the store commits that, so the store may lack the last. */
  roundIds: string[];
  pagesPort?: number | undefined;
  result?: TrialResult;
}

export class TrialLog {
  state: State;
  private readonly file: string;

  constructor(readonly folder: string) {
    this.file = path.join(folder, "trial.json");
    this.state = fs.existsSync(this.file) ? JSON.parse(fs.readFileSync(this.file, "utf8")) : { roundIds: [] };
  }

  async save(change: Partial<State>): Promise<void> {
    this.state = { ...this.state, ...change };
    await writeFile(this.file, JSON.stringify(this.state, null, 2));
  }

  /** Returns the work's result, and the time that it and the work of earlier processes have taken. */
  async timed<Result>(work: () => Promise<Result>): Promise<[Result, ms: number]> {
    const file = path.join(this.folder, "elapsed-ms");
    const start = performance.now() - (Number(orUndefined(() => fs.readFileSync(file, "utf8"))) || 0);
    const elapsed = () => Math.round(performance.now() - start);
    // On a full disk it is the store that reports the fault.
    const record = () => orUndefined(() => writeCopy(file, String(elapsed())));
    const ticking = setInterval(record, TICK_MS);
    try {
      return [await work(), elapsed()];
    } finally {
      clearInterval(ticking);
      record();
    }
  }
}
