// The report. Code writes it from what the store holds, so it costs no call and claims nothing that did not happen.

import { durationText, usageText } from "../i18n/figures.ts";
import type { Messages } from "../i18n/messages.ts";
import { headAndTail } from "../tools/long-text.ts";
import type { Deliverable } from "./deliverables.ts";
import type { Check, FileTask, ProjectFile } from "./project-file.ts";

const MAX_LISTED = 20;
const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer" };

type Reported = Pick<ProjectFile, "project" | "status" | "tasks" | "dir" | "branch" | "usage">;

interface Facts {
  /** The cap that has stopped it, if one has. */
  cap: string | undefined;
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

function some(lines: string[], t: Messages, separator = "\n"): string {
  const more = lines.length > MAX_LISTED ? [t.report.more(lines.length - MAX_LISTED)] : [];
  return [...lines.slice(0, MAX_LISTED), ...more].join(separator);
}

/** What each task that is stuck needs from a person, with the commands that give it. */
export function requestsOf({ project, tasks }: Pick<Reported, "project" | "tasks">, t: Messages): string[] {
  return tasks.flatMap(({ id, type, status, description, error }) => {
    if (status !== "waiting" && status !== "failed") return [];
    const command = (verb: string, flag?: string) => {
      const [names, option] = [commandLine(project, id), flag ? ` ${flag} "…"` : ""];
      const looksLikeFlag = [project, id].some((name) => name.startsWith("-"));
      return looksLikeFlag ? `  muster ${verb}${option} -- ${names}` : `  muster ${verb} ${names}${option}`;
    };
    if (type === "checkpoint")
      return [[t.report.checkpoint(id, description), command("approve"), command("reject", "--note")].join("\n")];
    return [
      [t.report.blockedBy(id, error), command("retry"), command("provide", "--result"), command("skip")].join("\n"),
    ];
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

const MAX_COMMAND_CHARS = 80;

/** What each finished task rests on. A `forEach` task speaks for those of its items that were done as it says. */
function evidenceOf(tasks: FileTask[], t: Messages): string[] {
  const brief = (command = "") => headAndTail(command.replace(/\s+/g, " "), MAX_COMMAND_CHARS, " … ");
  const reviewers = tasks.filter(({ reviews, doneBy, itemOf }) => reviews?.length && doneBy === "attempt" && !itemOf);
  const done = tasks.filter(
    ({ status, type, itemOf, doneBy }) =>
      status === "done" && type !== "checkpoint" && !(itemOf && doneBy === "attempt"),
  );
  const lineOf = ({ id, doneBy, checked = [], run, outputs = [], verify = [], forEach }: FileTask) => {
    const said: Record<Check, () => string> = {
      run: () => t.evidence.run(brief(run)),
      outputs: () => t.evidence.outputs(outputs),
      verify: () => t.evidence.verify(verify.map(brief)),
      outputSchema: () => t.evidence.outputSchema,
      review: () => t.evidence.review(reviewers.filter(({ reviews }) => reviews?.includes(id)).map((one) => one.id)),
    };
    const basis =
      doneBy === "attempt" ? (checked.length === 0 ? [t.evidence.word] : []) : [t.evidence[doneBy ?? "file"]];
    return `  ${t.evidence.line(id, forEach !== undefined, [...basis, ...checked.map((check) => said[check]())])}`;
  };
  if (done.length <= MAX_LISTED) return done.map(lineOf);
  // What nothing has checked must not get lost in a long list.
  const unchecked = done.filter(({ checked }) => checked?.length === 0).map(({ id }) => id);
  const checked = done.filter(({ checked }) => checked?.length);
  return [
    ...checked.slice(0, MAX_LISTED).map(lineOf),
    ...(checked.length > MAX_LISTED ? [`  ${t.report.more(checked.length - MAX_LISTED)}`] : []),
    ...(unchecked.length > 0 ? [`  ${t.evidence.unchecked(some(unchecked, t, ", "))}`] : []),
  ];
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
    evidence.length > 0 && [t.evidence.heading, ...evidence].join("\n"),
    filesText(file, facts.files, t),
    [`${durationText(facts.elapsedMs)} · ${usageText(file.usage, t)}`, ...caveats].join("\n"),
    some(requestsOf(file, t), t, "\n\n"),
    facts.cap && `${facts.cap}\n${t.caps.goOn(commandLine("muster", "resume", project))}`,
  ];
  return { summary, finalMessage: sections.filter(Boolean).join("\n\n") };
}
