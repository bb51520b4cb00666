import { CommandSender } from "../channels/command-sender.ts";
import type { Engine } from "../engine.ts";
import { allOf, type LocalizedText, type Log, type Messages } from "../i18n/messages.ts";
import type { ProjectRef } from "../projects/store.ts";
import type { ProjectFile } from "../projects/views/project-file.ts";
import type { Progress } from "./progress.ts";
import type { Terminal } from "./terminal.ts";

export const EXIT = { done: 0, failed: 1, refused: 2, needsPerson: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** What every command has, even one that must work without a store or a usable config. */
export interface Front {
  t: Messages;
  terminal: Terminal;
  json: boolean;
  /** Aborted by SIGINT and SIGTERM. */
  signal: AbortSignal;
}

/** What a command works with once the home is open. */
export interface Context extends Front {
  engine: Engine;
  progress: Pick<Progress, "drive" | "whilePlanning" | "whileTalking" | "tellTalk">;
  sender: CommandSender;
}

export const plainLog = ({ terminal, t }: Front): Log => ({
  info: (_, text) => terminal.tell(text(t)),
  warn: (_, text) => terminal.tell(text(t), "yellow"),
});

export const senderFor = (engine: Engine, { signal, terminal, t }: Front): CommandSender =>
  new CommandSender(engine, { signal, tell: (text) => terminal.tell(text(t), "yellow") });

export function tellOutages({ store }: Engine, log: Log): void {
  store.outageWatchers.add((cause, over) => {
    log.warn({}, (t) => t.cluster.down(cause));
    over.then((isBack) => isBack && log.info({}, (t) => t.cluster.back));
  });
}

export function warn({ terminal, t }: Pick<Context, "terminal" | "t">, warnings: LocalizedText[]): void {
  for (const text of allOf(warnings, t)) {
    if (!terminal.warned.has(text)) terminal.tell(t.cli.warning(text), "yellow");
    terminal.warned.add(text);
  }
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
