// Runs a job's hidden check in a sandbox with no network, on a throw-away copy of some files.
import fs from "node:fs";
import path from "node:path";
import { AwakeTimeout } from "../awake-time.ts";
import type { Config } from "../config/config.ts";
import { type LocalizedText, UserError } from "../i18n/messages.ts";
import { ensureWritable } from "../input/files.ts";
import { accessFor, guardedPaths } from "../tools/access.ts";
import { headAndTail } from "../tools/long-text.ts";
import { probeSandbox } from "../tools/sandbox/probe.ts";
import { openSandbox, type Sandbox } from "../tools/sandbox/sandbox.ts";
import { exitOf, startCommand } from "../tools/shell/command.ts";
import { SHELL } from "../tools/shell/shell.ts";
import { UNATTENDED } from "../tools/shell/unattended.ts";
import type { Job } from "./suite.ts";
import { overlay } from "./work-dir.ts";

const LIMIT_SECONDS = 60;
const MAX_OUTPUT_CHARS = 1000;

export interface CheckResult {
  hasPassed: boolean;
  hasTimedOut: boolean;
  output: string;
}

/** What cannot be removed, such as a folder that the checked code has made read-only, is no reason to lose a result. */
const discard = (file: string) => fs.promises.rm(file, { recursive: true, force: true }).catch(() => {});

/** Runs one check at a time, since they share a temp folder. */
export class HiddenChecks {
  private constructor(
    private readonly config: Config,
    private readonly sandbox: Sandbox,
    private readonly signal: AbortSignal,
  ) {}

  /** Refuses if no sandbox works. */
  static async open(config: Config, signal: AbortSignal): Promise<HiddenChecks> {
    const cause = await probeSandbox(config.commandEnv);
    const sandbox = cause === undefined ? await openSandbox(config.commandEnv, async () => false) : { cause };
    if ("cause" in sandbox) throw new UserError((t) => t.eval.noSandbox(sandbox.cause));
    return new HiddenChecks(config, sandbox, signal);
  }

  /** `fill` makes the directory that the check is to judge. */
  async run(job: Job, fill: (dir: string) => Promise<void>): Promise<CheckResult> {
    const { home } = this.config;
    ensureWritable(home.evals, 0o700);
    // In the home, where the agents of another evaluation cannot read it.
    const scratch = fs.mkdtempSync(path.join(home.evals, ".check-"));
    try {
      const [dir, checkDir] = [path.join(scratch, "work"), path.join(scratch, "check")];
      await fill(dir);
      await overlay(checkDir, job.folders.check);
      return await this.execute(job.check, dir, checkDir);
    } finally {
      const { temp } = this.sandbox;
      await Promise.all([scratch, ...fs.readdirSync(temp).map((name) => path.join(temp, name))].map(discard));
    }
  }

  /** Returns why the job is broken, if it is: its check has to fail on the starting files, and pass on the solution. */
  async validate(job: Job): Promise<LocalizedText | undefined> {
    const { files, solution } = job.folders;
    const atStart = await this.run(job, (dir) => overlay(dir, files));
    if (atStart.hasPassed) return (t) => t.eval.passesAtStart;
    const solved = solution && (await this.run(job, (dir) => overlay(dir, files, solution)));
    if (!solved || solved.hasPassed) return undefined;
    return (t) => (solved.hasTimedOut ? t.eval.slowOnSolution(LIMIT_SECONDS) : t.eval.failsOnSolution(solved.output));
  }

  close(): Promise<void> {
    return this.sandbox.close();
  }

  private async execute(check: string, dir: string, checkDir: string): Promise<CheckResult> {
    const { config, sandbox, signal } = this;
    const access = accessFor(guardedPaths(config), { dir, alsoReadable: [checkDir], isSubagent: true });
    const wrapped = await sandbox.wrap(check, access);
    const command = await startCommand({
      program: SHELL.program,
      args: [...SHELL.flags, wrapped.command],
      cwd: access.dir,
      env: { ...config.commandEnv, ...UNATTENDED, ...wrapped.env, CHECK: checkDir },
    });
    const timeOut = new AbortController();
    const limit = new AwakeTimeout(() => timeOut.abort(), LIMIT_SECONDS * 1000);
    const exitCode = await exitOf(command, AbortSignal.any([signal, timeOut.signal])).finally(() => limit.clear());
    await wrapped.finish("");
    signal.throwIfAborted();
    const hasTimedOut = timeOut.signal.aborted;
    const output = headAndTail(config.secrets.mask(command.output()).trim(), MAX_OUTPUT_CHARS);
    return { hasPassed: exitCode === 0 && !hasTimedOut, hasTimedOut, output };
  }
}
