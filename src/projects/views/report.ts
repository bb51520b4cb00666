// The report. Code writes it from what the store holds, so it costs no call and claims nothing that did not happen.

import { durationText, some, usageText } from "../../i18n/figures.ts";
import type { Messages } from "../../i18n/messages.ts";
import { type Blockage, withRemedy } from "../../runtime/blocking.ts";
import type { Deliverable } from "../deliverables.ts";
import { sourceFor } from "../scheduler/for-each.ts";
import { evidenceOf } from "./evidence.ts";
import type { FileTask, ProjectFile } from "./project-file.ts";

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer" };

type Reported = Pick<ProjectFile, "project" | "status" | "tasks" | "dir" | "branch" | "usage">;

interface Facts {
  blockage: Blockage | undefined;
  dropped: string[];
  files: Deliverable[];
  elapsedMs: number;
  couldSearch: boolean;
  wasScripted: boolean;
}

/** A command for a person to paste, with each word quoted if a shell would read anything into it. */
export const commandLine = (...words: string[]): string =>
  words
    .map((word) => (/^[\p{L}\p{M}\p{N}_./:@=+,-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");

/** What each task that is stuck needs from a person, with the commands that give it. */
export function requestsOf({ project, tasks }: Pick<Reported, "project" | "tasks">, t: Messages): string[] {
  return tasks.flatMap(({ id, type, status, description, error, forEach, dependsOn }) => {
    if (status !== "waiting" && status !== "failed") return [];
    const command = (verb: string, flag?: string, taskId = id) => {
      const [names, option] = [commandLine(project, taskId), flag ? ` ${flag} "…"` : ""];
      const looksLikeFlag = [project, taskId].some((name) => name.startsWith("-"));
      return looksLikeFlag ? `  muster ${verb}${option} -- ${names}` : `  muster ${verb} ${names}${option}`;
    };
    if (type === "checkpoint")
      return [[t.report.checkpoint(id, description), command("approve"), command("reject", "--note")].join("\n")];
    // With the same list, a `forEach` would only fail again.
    const source = sourceFor({ forEach, dependsOn });
    const again = source ? command("rerun", "--note", source.taskId) : command("retry");
    return [[t.report.blockedBy(id, error), again, command("provide", "--result"), command("skip")].join("\n")];
  });
}

/** The finished tasks whose results no other finished task has taken up. A checkpoint takes up none. */
function lastTasks(tasks: FileTask[]): FileTask[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const done = tasks.filter(({ status, type, itemOf }) => status === "done" && type !== "checkpoint" && !itemOf);
  const takenUp = new Set(done.flatMap(({ dependsOn }) => dependsOn));
  for (const id of takenUp) {
    const task = byId.get(id);
    if (task?.type === "checkpoint") for (const behind of task.dependsOn) takenUp.add(behind);
  }
  return done.filter(({ id }) => !takenUp.has(id));
}

function filesText({ dir, branch }: Reported, files: Deliverable[], t: Messages): string {
  if (files.length === 0) return t.report.noFiles;
  const listed = some(
    files.map(({ path }) => `  ${path}`),
    t,
  );
  if (!branch)
    return [t.report.files(dir), listed, t.report.open(commandLine(OPENERS[process.platform] ?? "xdg-open", dir))].join(
      "\n",
    );
  const git = (...words: string[]) => commandLine("git", "-C", dir, ...words);
  return [
    t.worktree.files(branch),
    listed,
    t.worktree.take(git("diff", `HEAD...${branch}`), git("merge", branch)),
  ].join("\n");
}

export function reportOf(file: Reported, facts: Facts, t: Messages) {
  const { project, status, tasks } = file;
  const done = tasks.filter((task) => task.status === "done").length;
  const summary = t.report.outcome[status](project, t.report.tally(done, tasks.length));
  const skipped = tasks.filter((task) => task.status === "skipped").map(({ id, error }) => t.report.skipped(id, error));
  const results = lastTasks(tasks).map(({ id, result }) => `## ${id}\n${result.trim()}`);
  const evidence = evidenceOf(tasks, t);
  const caveats = [facts.wasScripted && t.report.scripted, !facts.couldSearch && t.report.noSearch].filter(Boolean);
  const sections = [
    summary,
    some(results, t, "\n\n"),
    some(skipped, t),
    facts.dropped.length > 0 && t.replan.dropped(some(facts.dropped, t, ", ")),
    evidence.length > 0 && [t.evidence.heading, ...evidence].join("\n"),
    filesText(file, facts.files, t),
    [`${durationText(facts.elapsedMs)} · ${usageText(file.usage, t)}`, ...caveats].join("\n"),
    some(requestsOf(file, t), t, "\n\n"),
    facts.blockage && withRemedy(facts.blockage, commandLine("muster", "resume", project), t),
  ];
  return { summary, finalMessage: sections.filter(Boolean).join("\n\n") };
}
