// One trial: a job under one arm and model. It has a store of its own, so it can learn nothing from another.
import fs from "node:fs";
import path from "node:path";
import type { Config } from "../config/config.ts";
import { type Engine, openEngine } from "../engine.ts";
import type { Caps } from "../sessions/setup/caps.ts";
import type { Arm } from "./arms.ts";
import { trialConfig } from "./containment.ts";
import type { HiddenChecks } from "./hidden-check.ts";
import { servePages } from "./page-server.ts";
import { runRounds } from "./rounds.ts";
import { type Job, PAGES_PLACEHOLDER } from "./suite.ts";
import type { TrialLog, TrialResult } from "./trial-log.ts";
import { copyDelivered, createWorkDir } from "./work-dir.ts";

export interface Trial {
  job: Job;
  arm: Arm;
  model: string;
  repeat: number;
  caps: Caps;
  log: TrialLog;
}

export interface TrialContext {
  config: Config;
  checks: HiddenChecks;
  signal: AbortSignal;
}

async function withEngine<Result>(config: Config, signal: AbortSignal, work: (engine: Engine) => Promise<Result>) {
  const engine = await openEngine(config);
  const stop = () => engine.stop();
  signal.addEventListener("abort", stop);
  try {
    signal.throwIfAborted();
    return await work(engine);
  } finally {
    signal.removeEventListener("abort", stop);
    await engine.close();
  }
}

async function work({ job, arm, model, caps, log }: Trial, workDir: string, { config, signal }: TrialContext) {
  const pages = job.folders.pages ? await servePages(job.folders.pages, log.state.pagesPort) : undefined;
  try {
    if (pages) await log.save({ pagesPort: pages.port });
    const requests = [job.request, ...job.followUps].map((text) =>
      text.replaceAll(PAGES_PLACEHOLDER, pages?.url ?? ""),
    );
    const options = { ...caps, dir: workDir, model, mayAsk: false, mustSandbox: true };
    const own = trialConfig(config, { folder: log.folder, workDir, model, pagesUrl: pages?.url });
    return await withEngine(own, signal, (engine) => log.timed(() => runRounds(engine, log, arm, requests, options)));
  } finally {
    pages?.close();
  }
}

export async function runTrial(trial: Trial, context: TrialContext): Promise<TrialResult> {
  const { job, arm, model, repeat, log } = trial;
  const [{ folder }, env] = [log, context.config.commandEnv];
  const workDir = path.join(folder, "work");
  if (log.state.roundIds.length === 0) {
    fs.rmSync(folder, { recursive: true, force: true });
    await createWorkDir(env, workDir, job.folders.files);
  }
  const [{ branch, ...outcome }, ms] = await work(trial, workDir, context);
  const { hasPassed, ...check } = await context.checks.run(job, (dir) => copyDelivered(env, workDir, branch, dir));
  const result = { job: job.name, arm, model, repeat, solved: hasPassed, ...outcome, ms, check, folder };
  await log.save({ result });
  return result;
}
