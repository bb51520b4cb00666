// The commands that a person is offered for going on with a project.
import type { Messages } from "../../i18n/messages.ts";
import { slashCommand } from "../../sessions/commands/slash.ts";
import { shellQuoted } from "../../tools/shell/shell-quote.ts";
import { questionText } from "../questions/text.ts";
import { sourceFor } from "../scheduler/for-each.ts";
import type { ProjectFile } from "./project-file.ts";

/** Returns a command line that a person can paste into a shell. */
export const commandLine = (...words: string[]): string => words.map(shellQuoted).join(" ");

/** `flags` are written as they are. A name that looks like a flag goes after `--`. */
export function musterCommand(verb: string, names: string[], flags = ""): string {
  const parts = names.some((name) => name.startsWith("-"))
    ? [flags, "--", commandLine(...names)]
    : [commandLine(...names), flags];
  return ["muster", verb, ...parts].filter(Boolean).join(" ");
}

/** In a chat there is no shell, so a report there gives slash commands where there are any. */
export type Reader = "terminal" | "chat";

/** Returns what each waiting or failed task needs from a person, with the commands that provide it. */
export function nextStepsOf(
  { project, tasks }: Pick<ProjectFile, "project" | "tasks">,
  t: Messages,
  reader: Reader = "terminal",
): string[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const followsWork = (id: string): boolean =>
    (byId.get(id)?.dependsOn ?? []).some((other) => byId.get(other)?.type !== "checkpoint" || followsWork(other));
  return tasks.flatMap(({ id, type, status, description, error, forEach, dependsOn, waitingOn }) => {
    if (status !== "waiting" && status !== "failed") return [];
    const command = (verb: string, flag?: string, taskId = id) =>
      `  ${musterCommand(verb, [project, taskId], flag && `${flag} "…"`)}`;
    const slash = (verb: string, words = "") => `  ${slashCommand(verb, [project, id])}${words}`;
    const { answer, approve, reject } =
      reader === "chat"
        ? { answer: slash("answer", " …"), approve: slash("approve"), reject: slash("reject", " …") }
        : { answer: `${command("answer")} "…"`, approve: command("approve"), reject: command("reject", "--note") };
    const { question: text, options = [] } = waitingOn ?? {};
    if (text) return [`${questionText({ text, options }, id, t)}\n${answer}`];
    if (type === "checkpoint")
      return [[t.report.checkpoint(id, description), approve, ...(followsWork(id) ? [reject] : [])].join("\n")];
    // With the same list, a `forEach` would only fail again.
    const source = sourceFor({ forEach, dependsOn });
    const redo = source ? command("rerun", "--note", source.taskId) : command("retry");
    return [[t.report.blockedBy(id, error), redo, command("provide", "--result"), command("skip")].join("\n")];
  });
}
