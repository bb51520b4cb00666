import { CommandSender } from "../channels/outbound/command-sender.ts";
import type { Engine } from "../engine.ts";
import { type LocalizedText, type Log, localizeAll, type Messages, UserError } from "../i18n/messages.ts";
import type { ProjectFile, Snapshot } from "../projects/views/project-file.ts";
import type { RequestView } from "../projects/views/request.ts";
import type { Progress } from "./progress.ts";
import type { Cell } from "./table.ts";
import type { Terminal } from "./terminal.ts";

export const EXIT = { done: 0, failed: 1, refused: 2, needsPerson: 3, partial: 4, interrupted: 130 } as const;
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
  progress: Progress;
  sender: CommandSender;
}

export const plainLog = ({ terminal, t }: Front): Log => ({
  info: (_, text) => terminal.log(text(t)),
  warn: (_, text) => terminal.log(text(t), "yellow"),
});

export const senderFor = (engine: Engine, { signal, terminal, t }: Front): CommandSender =>
  new CommandSender(engine, { signal, warn: (text) => terminal.log(text(t), "yellow") });

export function logOutages({ store }: Engine, log: Log): void {
  store.outageListeners.add((cause, over) => {
    log.warn({}, (t) => t.cluster.down(cause));
    over.then((isBack) => isBack && log.info({}, (t) => t.cluster.back));
  });
}

export function warn({ terminal, t }: Front, warnings: LocalizedText[]): void {
  for (const text of localizeAll(warnings, t)) {
    if (!terminal.warned.has(text)) terminal.log(t.cli.warning(text), "yellow");
    terminal.warned.add(text);
  }
}

/** Prints a command's result: `value` with `--json`, and otherwise `text`. */
export function output({ terminal, json }: Front, value: unknown, text: string): void {
  if (json) terminal.printJson(value);
  else terminal.print(text);
}

/** Like `output`, for a list that is shown as a table. */
export async function outputTable(
  { terminal, json }: Front,
  value: unknown,
  rows: Cell[][],
  ifEmpty = "",
): Promise<void> {
  if (json) return terminal.printJson(value);
  const { table } = await import("./table.ts");
  terminal.printStyled(table(rows, process.stdout).join("\n") || ifEmpty);
}

export function exitCodeOf({ status, missing }: ProjectFile): ExitCode {
  if (missing) return EXIT.partial;
  return { completed: EXIT.done, active: EXIT.needsPerson, blocked: EXIT.failed, cancelled: EXIT.failed }[status];
}

/** Prints the project file or its report. A request that has come to rest with no project has failed. */
export function printResult(context: Context, view: Snapshot | RequestView): ExitCode {
  if (!("file" in view)) return printRequestFailure(context, view);
  output(context, view.file, view.file.finalMessage);
  return exitCodeOf(view.file);
}

export function printRequestFailure(context: Context, { request, status, report }: RequestView): ExitCode {
  if (request.isRefusal && status === "failed") throw new UserError(() => report);
  return printFailure(context, report);
}

export function printFailure({ terminal, json }: Context, error: string): ExitCode {
  terminal.log(error, "red");
  if (json) terminal.printJson({ status: "error", error });
  return EXIT.failed;
}
