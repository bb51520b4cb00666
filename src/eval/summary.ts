// The figures of an evaluation. Repeats of one job are not independent, so the unit of each interval and test is the job.
import { addUsage, NO_USAGE, type Usage } from "../models/usage.ts";
import type { Arm } from "./arms.ts";
import type { Design } from "./design.ts";
import { holmAdjusted, SIGNIFICANCE, signFlipTest, sum, wilsonInterval } from "./statistics.ts";
import type { TrialResult } from "./trial-log.ts";

export interface Contender {
  model: string;
  arm: Arm;
}

export interface Figures extends Contender {
  trials: number;
  solved: number;
  /** The mean of the jobs' shares. */
  share: number;
  interval: [low: number, high: number];
  usage: Usage;
  /** All that was spent, for each solved trial. `null` if none was. */
  perSolved: Usage | null;
  meanMs: number;
  verified: number;
  /** Muster said `verified`, and the hidden check failed. */
  wronglyVerified: number;
  capped: number;
  teams: number;
}

export interface Comparison {
  ahead: Contender;
  behind: Contender;
  /** Between their shares. */
  difference: number;
  /** Adjusted for the number of comparisons. */
  p: number;
  withinNoise: boolean;
}

export interface Summary {
  jobs: string[];
  figures: Figures[];
  comparisons: Comparison[];
}

export const trialsOf = (results: TrialResult[], { model, arm }: Contender): TrialResult[] =>
  results.filter((result) => result.model === model && result.arm === arm);

export function scoreOn(job: string, results: TrialResult[]): { solved: number; trials: number } {
  const own = results.filter((result) => result.job === job);
  return { solved: own.filter(({ solved }) => solved).length, trials: own.length };
}

const dividedBy = ({ inputTokens, outputTokens, costUsd }: Usage, count: number): Usage => ({
  inputTokens: inputTokens / count,
  outputTokens: outputTokens / count,
  costUsd: costUsd === null ? null : costUsd / count,
});

function figuresOf(contender: Contender, jobs: string[], results: TrialResult[]): Figures {
  const own = trialsOf(results, contender);
  const share = sum(jobs.map((job) => scoreOn(job, own)).map(({ solved, trials }) => solved / trials)) / jobs.length;
  const usage = own.map((result) => result.usage).reduce(addUsage, NO_USAGE);
  const solved = own.filter((result) => result.solved).length;
  const verified = own.filter(({ claim }) => claim === "verified");
  return {
    ...contender,
    trials: own.length,
    solved,
    share,
    interval: wilsonInterval(share, jobs.length),
    usage,
    perSolved: solved > 0 ? dividedBy(usage, solved) : null,
    meanMs: sum(own.map(({ ms }) => ms)) / own.length,
    verified: verified.length,
    wronglyVerified: verified.filter((result) => !result.solved).length,
    capped: own.filter(({ claim }) => claim === "capped").length,
    teams: own.filter(({ wasTeam }) => wasTeam).length,
  };
}

/** Compares the arms under each model, and the models in each arm. */
function comparisonsOf(figures: Figures[], jobs: string[], results: TrialResult[]): Comparison[] {
  const pairs = figures.flatMap((one, index) =>
    figures
      .slice(index + 1)
      .filter(({ model, arm }) => model === one.model || arm === one.arm)
      .map((other): [Figures, Figures] => (other.share > one.share ? [other, one] : [one, other])),
  );
  const tested = pairs.map((pair) => {
    const [ahead = [], behind = []] = pair.map((contender) => trialsOf(results, contender));
    return signFlipTest(jobs.map((job) => scoreOn(job, ahead).solved - scoreOn(job, behind).solved));
  });
  const adjusted = holmAdjusted(tested);
  const named = ({ model, arm }: Contender) => ({ model, arm });
  return pairs.map(([ahead, behind], index) => {
    const [p = 1, difference] = [adjusted[index], ahead.share - behind.share];
    return { ahead: named(ahead), behind: named(behind), difference, p, withinNoise: p >= SIGNIFICANCE };
  });
}

/** Every model and arm must have run the same jobs equally often. */
export function summarize({ models, arms }: Pick<Design, "models" | "arms">, results: TrialResult[]): Summary {
  const jobs = [...new Set(results.map(({ job }) => job))];
  const contenders = jobs.length > 0 ? models.flatMap((model) => arms.map((arm) => ({ model, arm }))) : [];
  const figures = contenders.map((contender) => figuresOf(contender, jobs, results));
  return { jobs, figures, comparisons: comparisonsOf(figures, jobs, results) };
}
