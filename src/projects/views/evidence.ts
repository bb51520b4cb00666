// The part of the report that says what each finished task rests on.
import { MAX_LISTED, some } from "../../i18n/figures.ts";
import type { Messages } from "../../i18n/messages.ts";
import { headAndTail } from "../../tools/long-text.ts";
import type { Check, FileTask } from "./project-file.ts";

const MAX_COMMAND_CHARS = 80;

/** A `forEach` task speaks for its items only if they were all done in the same way. */
function finished(tasks: FileTask[]): FileTask[] {
  const ways = new Map<string, Set<string>>();
  for (const { itemOf, doneBy, checked } of tasks)
    if (itemOf)
      ways.set(itemOf.task, (ways.get(itemOf.task) ?? new Set()).add(doneBy === "attempt" ? `${checked}` : "-"));
  const speaks = new Set(tasks.filter(({ status }) => status === "done").map(({ id }) => id));
  const areAlike = (id: string) => speaks.has(id) && ways.get(id)?.size === 1 && !ways.get(id)?.has("-");
  return tasks.filter(({ id, status, type, forEach, itemOf, doneBy }) => {
    if (status !== "done" || type === "checkpoint") return false;
    return itemOf ? !areAlike(itemOf.task) : !forEach || doneBy !== "attempt" || areAlike(id);
  });
}

export function evidenceOf(tasks: FileTask[], t: Messages): string[] {
  const brief = (command = "") => headAndTail(command.replace(/\s+/g, " "), MAX_COMMAND_CHARS, " … ");
  const reviewers = tasks.filter(({ reviews, doneBy, itemOf }) => reviews?.length && doneBy === "attempt" && !itemOf);
  const done = finished(tasks);
  const lineOf = ({ id, doneBy, checked = [], run, outputs = [], verify = [], forEach, itemOf }: FileTask) => {
    const said: Record<Check, () => string> = {
      run: () => t.evidence.run(brief(run)),
      outputs: () => t.evidence.outputs(outputs),
      verify: () => t.evidence.verify(verify.map(brief)),
      outputSchema: () => t.evidence.outputSchema,
      review: () =>
        t.evidence.review(
          reviewers.filter(({ reviews }) => reviews?.includes(itemOf?.task ?? id)).map((one) => one.id),
        ),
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
