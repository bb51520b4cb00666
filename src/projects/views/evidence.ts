// The parts of the report that say how far the work was proved.
import { MAX_LISTED, some } from "../../i18n/figures.ts";
import type { Messages } from "../../i18n/messages.ts";
import { matcherOf } from "../../tools/globs.ts";
import { headAndTail } from "../../tools/long-text.ts";
import type { Check, Verdict } from "./outcome.ts";
import type { FileTask, ProjectFile } from "./project-file.ts";

const MAX_COMMAND_CHARS = 80;

const hasDoubts = ({ proof = {} }: FileTask): boolean =>
  Boolean(
    proof.failedFirst === false ||
      proof.isVacuous ||
      proof.weakened ||
      proof.empty ||
      proof.untouched ||
      proof.takenBack,
  );

/** Returns the done tasks to list. A `forEach` task replaces its items only if they all passed the same checks. */
export function listedTasks(tasks: FileTask[]): FileTask[] {
  const itemChecks = new Map<string, Set<string>>();
  for (const task of tasks) {
    const { itemOf, doneBy, checked } = task;
    const checks = doneBy === "attempt" && !hasDoubts(task) ? `${checked}` : "-";
    if (itemOf) itemChecks.set(itemOf.task, (itemChecks.get(itemOf.task) ?? new Set()).add(checks));
  }
  const doneIds = new Set(tasks.filter(({ status }) => status === "done").map(({ id }) => id));
  const areAlike = (id: string) => doneIds.has(id) && itemChecks.get(id)?.size === 1 && !itemChecks.get(id)?.has("-");
  return tasks.filter(({ id, status, type, forEach, itemOf, doneBy, isLastReview }) => {
    if (status !== "done" || type === "checkpoint" || isLastReview) return false;
    return itemOf ? !areAlike(itemOf.task) : !forEach || doneBy !== "attempt" || areAlike(id);
  });
}

const brief = (command = "") => headAndTail(command.replace(/\s+/g, " "), MAX_COMMAND_CHARS, " … ");

/** What a task's checks do not show, though they passed. */
function doubtsOn(
  { protect, cites, recheck, checked = [], proof = {}, forEach, doneBy }: FileTask,
  weakenedByAny: string[],
  t: Messages,
): string[] {
  const { evidence } = t;
  const cutByOthers = protect?.length ? weakenedByAny.filter(matcherOf(protect)) : [];
  const hasOwnProof = doneBy === "attempt" && !forEach;
  const doubts = [
    proof.failedFirst === false && evidence.passedFirst,
    proof.isVacuous && evidence.vacuous,
    proof.weakened && evidence.weakened(proof.weakened),
    proof.ownScripts && evidence.ownScripts(proof.ownScripts),
    proof.empty && evidence.empty(proof.empty),
    proof.untouched && evidence.untouched(proof.untouched),
    proof.takenBack && evidence.takenBack(proof.takenBack),
    proof.changedBeside
      ? evidence.changedBeside(proof.changedBeside)
      : cutByOthers.length > 0 && evidence.cutByOthers(cutByOthers),
    hasOwnProof && protect?.length && !proof.protectedFiles && evidence.protectsNothing(protect),
    hasOwnProof && cites && !checked.includes("cites") && evidence.citesNothing,
    recheck === false && evidence.notRechecked,
  ];
  return doubts.filter((doubt) => typeof doubt === "string");
}

/** One reason to believe a task's result. `check` is absent where no check stands behind it. */
interface Ground {
  check?: Check;
  text: string;
}

/** Returns a function that says what a done task's result rests on, and what that leaves open. */
export function findingsIn(tasks: FileTask[], t: Messages) {
  const reviewers = tasks.filter(
    ({ reviews, doneBy, itemOf, proof }) => reviews?.length && doneBy === "attempt" && !itemOf && !proof?.isUntried,
  );
  const reviewersOf = (id: string) => reviewers.filter(({ reviews }) => reviews?.includes(id)).map((one) => one.id);
  const weakened = [...new Set(tasks.flatMap(({ proof }) => proof?.weakened ?? []))];
  return (task: FileTask): { grounds: Ground[]; doubts: string[] } => {
    const { id, doneBy, checked = [], run, outputs = [], verify = [], protect = [], itemOf, proof = {} } = task;
    const texts: Record<Check, () => string | false> = {
      run: () => t.evidence.run(brief(run)),
      outputs: () => (proof.written ? t.evidence.written(proof.written) : t.evidence.outputs(outputs)),
      verify: () => t.evidence[checked.includes("failsFirst") ? "failedFirst" : "verify"](verify.map(brief)),
      failsFirst: () => false,
      protect: () => t.evidence.protect(protect),
      cites: () => t.evidence.cites(proof.citations),
      outputSchema: () => t.evidence.outputSchema,
      review: () => t.evidence.review(reviewersOf(itemOf?.task ?? id)),
    };
    const grounds = checked.flatMap((check): Ground[] => {
      const text = texts[check]();
      return text ? [{ check, text }] : [];
    });
    if (doneBy !== "attempt") grounds.unshift({ text: t.evidence[doneBy ?? "file"] });
    if (proof.isApproval && !proof.isUntried)
      grounds.unshift({ check: "review", text: t.evidence.approved(some(task.reviews ?? [], t, ", ")) });
    return { grounds: grounds.length > 0 ? grounds : [{ text: t.evidence.word }], doubts: doubtsOn(task, weakened, t) };
  };
}

export function evidenceOf(tasks: FileTask[], rechecked: string[], t: Messages): string[] {
  const findingsOn = findingsIn(tasks, t);
  const lineOf = (task: FileTask) => {
    const { grounds, doubts } = findingsOn(task);
    return `  ${t.evidence.line(task.id, task.forEach !== undefined, [...grounds.map(({ text }) => text), ...doubts])}`;
  };
  const done = listedTasks(tasks);
  const atEnd = rechecked.length > 0 ? [`  ${t.evidence.rechecked(some(rechecked, t, ", "))}`] : [];
  if (done.length <= MAX_LISTED) return [...done.map(lineOf), ...atEnd];
  // Unchecked and doubtful tasks must not get lost in a long list.
  const unchecked = done.filter(({ checked }) => checked?.length === 0).map(({ id }) => id);
  const checked = done
    .filter(({ checked }) => checked?.length)
    .sort((a, b) => Number(hasDoubts(b)) - Number(hasDoubts(a)));
  return [
    ...checked.slice(0, MAX_LISTED).map(lineOf),
    ...(checked.length > MAX_LISTED ? [`  ${t.report.more(checked.length - MAX_LISTED)}`] : []),
    ...(unchecked.length > 0 ? [`  ${t.evidence.unchecked(some(unchecked, t, ", "))}`] : []),
    ...atEnd,
  ];
}

/** For the report's first lines: what is missing, and what keeps the work from being verified. */
export function shortfallsOf(tasks: FileTask[], verdict: Verdict | undefined, t: Messages): string[] {
  const { unproved = [], loosened = [], unsaved = [] } = verdict ?? {};
  const missing = tasks.flatMap(({ id, missing = [], isLastReview }) =>
    missing.map((text) => (isLastReview ? t.proof.unmet(text) : t.proof.missing(id, text))),
  );
  const weakened = tasks.flatMap(({ id, proof }) => (proof?.weakened ? t.proof.hasWeakened(id, proof.weakened) : []));
  const untried = tasks.flatMap(({ id, proof }) => (proof?.isUntried ? id : []));
  const lines = [
    some(missing, t),
    unsaved.length > 0 && t.proof.unsaved(some(unsaved, t, ", ")),
    some(weakened, t),
    untried.length > 0 && t.proof.untried(some(untried, t, ", ")),
    unproved.length > 0 && t.proof.unproved(some(unproved, t, ", ")),
    loosened.length > 0 && t.proof.loosened(some(loosened, t, ", ")),
  ];
  return lines.filter((line) => line !== false && line !== "").map(String);
}

type Judged = Pick<ProjectFile, "criteria" | "tasks">;

/** What the last review has found. One that tried nothing is believed only where it says that something is unmet. */
export function criteriaOf({ criteria = [], tasks }: Judged) {
  const review = tasks.find(({ isLastReview }) => isLastReview);
  const { isApproval, isUntried, criteria: findings = [] } = review?.proof ?? {};
  return {
    criteria: criteria.map((text, index) => {
      const { isMet, evidence } = findings[index] ?? {};
      return evidence && !(isMet && isUntried) ? { text, isMet, evidence } : { text };
    }),
    review: isApproval && !isUntried ? review?.result : undefined,
  };
}

export function criteriaText(project: Judged, t: Messages): string {
  if (!project.tasks.some(({ isLastReview }) => isLastReview)) return "";
  const { criteria, review } = criteriaOf(project);
  const indented = (text: string, indent: string) => `${indent}${text.trim().replaceAll("\n", `\n${indent}`)}`;
  const lines = criteria.flatMap(({ text, isMet, evidence }) =>
    evidence ? [`  ${isMet ? "✓" : "✗"} ${text}`, indented(evidence, "    ")] : `  - ${text}`,
  );
  if (review === undefined) return [t.proof.criteria.unjudged, ...lines].join("\n");
  // Its summary says what it could not try.
  return [t.proof.criteria.judged, ...lines, indented(review, "  ")].join("\n");
}
