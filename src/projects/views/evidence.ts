// The part of the report that lists the checks which each finished task has passed.
import { MAX_LISTED, some } from "../../i18n/figures.ts";
import type { Messages } from "../../i18n/messages.ts";
import { headAndTail } from "../../tools/long-text.ts";
import type { Check, FileTask } from "./project-file.ts";

const MAX_COMMAND_CHARS = 80;

/** Returns the done tasks to list. A `forEach` task replaces its items only if they all passed the same checks. */
function listedTasks(tasks: FileTask[]): FileTask[] {
  const itemChecks = new Map<string, Set<string>>();
  for (const { itemOf, doneBy, checked } of tasks) {
    const checks = doneBy === "attempt" ? `${checked}` : "-";
    if (itemOf) itemChecks.set(itemOf.task, (itemChecks.get(itemOf.task) ?? new Set()).add(checks));
  }
  const doneIds = new Set(tasks.filter(({ status }) => status === "done").map(({ id }) => id));
  const areAlike = (id: string) => doneIds.has(id) && itemChecks.get(id)?.size === 1 && !itemChecks.get(id)?.has("-");
  return tasks.filter(({ id, status, type, forEach, itemOf, doneBy }) => {
    if (status !== "done" || type === "checkpoint") return false;
    return itemOf ? !areAlike(itemOf.task) : !forEach || doneBy !== "attempt" || areAlike(id);
  });
}

export function evidenceOf(tasks: FileTask[], t: Messages): string[] {
  const brief = (command = "") => headAndTail(command.replace(/\s+/g, " "), MAX_COMMAND_CHARS, " … ");
  const reviewers = tasks.filter(({ reviews, doneBy, itemOf }) => reviews?.length && doneBy === "attempt" && !itemOf);
  const reviewersOf = (id: string) => reviewers.filter(({ reviews }) => reviews?.includes(id)).map((one) => one.id);
  const done = listedTasks(tasks);
  const lineOf = ({ id, doneBy, checked = [], run, outputs = [], verify = [], forEach, itemOf }: FileTask) => {
    const texts: Record<Check, () => string> = {
      run: () => t.evidence.run(brief(run)),
      outputs: () => t.evidence.outputs(outputs),
      verify: () => t.evidence.verify(verify.map(brief)),
      outputSchema: () => t.evidence.outputSchema,
      review: () => t.evidence.review(reviewersOf(itemOf?.task ?? id)),
    };
    const basis = checked.map((check) => texts[check]());
    if (doneBy !== "attempt") basis.unshift(t.evidence[doneBy ?? "file"]);
    return `  ${t.evidence.line(id, forEach !== undefined, basis.length > 0 ? basis : [t.evidence.word])}`;
  };
  if (done.length <= MAX_LISTED) return done.map(lineOf);
  // Unchecked tasks must not get lost in a long list.
  const unchecked = done.filter(({ checked }) => checked?.length === 0).map(({ id }) => id);
  const checked = done.filter(({ checked }) => checked?.length);
  return [
    ...checked.slice(0, MAX_LISTED).map(lineOf),
    ...(checked.length > MAX_LISTED ? [`  ${t.report.more(checked.length - MAX_LISTED)}`] : []),
    ...(unchecked.length > 0 ? [`  ${t.evidence.unchecked(some(unchecked, t, ", "))}`] : []),
  ];
}
