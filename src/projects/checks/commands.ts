// Runs the commands that a plan gives for one attempt: `setup`, `run` and `verify`.

import type { Config } from "../../config/config.ts";
import { causeOf, UserError } from "../../i18n/messages.ts";
import type { SessionSetup } from "../../sessions/setup/agent-setup.ts";
import type { OpenTurn } from "../../sessions/turn/runner.ts";
import { headAndTail } from "../../tools/long-text.ts";
import { jobOutput, outputWithNotes, waitFor } from "../../tools/shell/exec.ts";
import type { Job, Shell } from "../../tools/shell/shell.ts";
import { permittedActors } from "./permission.ts";
import type { Problem } from "./proof.ts";
import { strictScript } from "./strict-script.ts";

const OUTPUT_CHARS_IN_ERROR = 2000;

export const errorOf = (problems: Problem[]): string =>
  problems.map(({ text, output = "" }) => `${text}\n${headAndTail(output, OUTPUT_CHARS_IN_ERROR)}`.trim()).join("\n");

type Field = "setup" | "run" | "verify";

export class PlanCommands {
  private shell: Shell | undefined;
  private running: Job | undefined;

  /** `setup` is the session whose policy and sandbox bind the commands. */
  constructor(
    private readonly config: Config,
    private readonly turn: OpenTurn,
    private readonly setup: SessionSetup = { ...turn.session, scope: turn.scope },
  ) {}

  /** Describes the command that was running when the attempt was stopped, if there was one. */
  get interrupted(): Problem | undefined {
    const { running, turn } = this;
    if (!running) return undefined;
    const text = turn.t.checks.hung(running.command, (turn.run.timeoutMs ?? 0) / 1000);
    return { text, output: turn.secrets.current().mask(outputWithNotes(running)) };
  }

  /** Opens the shell: the permission check and the slow set-up that precede a command. */
  async warmUp(command: string): Promise<Shell> {
    this.shell ??= this.turn.openShell(permittedActors(this.config, this.setup), this.setup);
    await this.shell.warmUp(command);
    return this.shell;
  }

  /** With `limitMs`, a command that takes longer has failed. Otherwise only the attempt's time-out ends it. */
  async run(field: Field, command: string, limitMs?: number): Promise<{ printed: string } | Problem> {
    const { journal, signal, t } = this.turn;
    const shell = await this.warmUp(command);
    await journal.show(field, command);
    signal.throwIfAborted();
    const job = await shell.start(command, { script: strictScript(command), limitMs }).catch((error) => {
      throw error instanceof UserError ? error : new UserError((t) => t.checks.notStarted(command, causeOf(error)));
    });
    this.running = job;
    await waitFor(job, shell, signal);
    signal.throwIfAborted();
    this.running = undefined;
    const secrets = this.turn.secrets.current();
    if (job.exitCode === 0) return { printed: secrets.mask(jobOutput(job)) };
    const text = secrets.mask(
      job.hasTimedOut ? t.checks.hung(command, (limitMs ?? 0) / 1000) : t.checks.exited(command, job.exitCode ?? 1),
    );
    return { text, output: secrets.mask(outputWithNotes(job)) };
  }

  /** Runs the commands in order, and stops at the first failure. `printed` is the output of those that passed. */
  async runAll(field: Field, commands: readonly string[], limitMs?: number) {
    const printed: string[] = [];
    for (const command of commands) {
      const result = await this.run(field, command, limitMs);
      if ("text" in result) return { printed, problems: [result] };
      printed.push(result.printed);
    }
    return { printed, problems: [] };
  }

  /** Makes a worktree ready. Throws if that fails. */
  async setUp(commands: readonly string[], limitMs?: number): Promise<void> {
    const { problems } = await this.runAll("setup", commands, limitMs);
    if (problems.length > 0) throw new UserError(() => `setup: ${errorOf(problems)}`);
  }

  async close(): Promise<void> {
    await this.shell?.close();
  }
}
