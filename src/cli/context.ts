import path from "node:path";
import type { Config } from "../config/config.ts";
import type { RunOptions } from "../dispatch/launch.ts";
import type { ProjectFile } from "../dispatch/project-file.ts";
import type { ProjectRef } from "../dispatch/project-store.ts";
import { allOf, type Messages, type Text } from "../i18n/messages.ts";
import type { Muster } from "../muster.ts";
import type { Caps } from "../sessions/scopes.ts";
import type { Progress } from "./progress.ts";
import type { Terminal } from "./terminal.ts";

export const EXIT = { done: 0, failed: 1, refused: 2, needsPerson: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** What a command works with. */
export interface Context {
  muster: Muster;
  t: Messages;
  terminal: Terminal;
  progress: Pick<Progress, "drive" | "whilePlanning" | "whileTalking" | "tellTalk">;
  json: boolean;
  /** Aborted by SIGINT and SIGTERM. */
  signal: AbortSignal;
}

export interface RunFlags {
  dir?: string;
  model?: string;
  concurrency?: number;
  allowNet?: string[] | true;
  maxTokens?: number;
  maxCost?: number;
}

export const capsIn = ({ maxTokens, maxCost }: RunFlags): Caps => ({
  ...(maxTokens !== undefined && { maxTokens }),
  ...(maxCost !== undefined && { maxCostUsd: maxCost }),
});

/** Only the flags that were given, so that a project keeps what it remembers of the others. */
export function runOptionsOf({ home }: Config, flags: RunFlags): RunOptions {
  const { dir, model, concurrency, allowNet } = flags;
  return {
    ...capsIn(flags),
    ...(dir && { dir: home.expand(dir, path.resolve()) }),
    ...(model && { model }),
    ...(concurrency && { concurrency }),
    ...(allowNet && { allowNet: allowNet === true ? ["*"] : allowNet }),
  };
}

export function warn({ terminal, t }: Pick<Context, "terminal" | "t">, warnings: Text[]): void {
  for (const text of new Set(allOf(warnings, t))) terminal.tell(t.cli.warning(text), "yellow");
}

export function exitCodeOf({ status }: ProjectFile): ExitCode {
  return { completed: EXIT.done, active: EXIT.needsPerson, blocked: EXIT.failed, cancelled: EXIT.failed }[status];
}

/** Prints the project file or its report. */
export function conclude({ terminal, json }: Context, file: ProjectFile): ExitCode {
  if (json) terminal.printJson(file);
  else terminal.print(file.finalMessage);
  return exitCodeOf(file);
}

/** For a request that never became a project. */
export function giveUp({ terminal, json }: Context, error: string): ExitCode {
  terminal.tell(error, "red");
  if (json) terminal.printJson({ status: "error", error });
  return EXIT.failed;
}

/** Drives one project as far as it goes, and prints how that ended. */
export async function seeThrough(context: Context, project: ProjectRef): Promise<ExitCode> {
  const [file] = await context.progress.drive([project]);
  return file ? conclude(context, file) : EXIT.failed;
}
