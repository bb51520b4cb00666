// How far the work of a completed project's last round was proved. Where code cannot tell, the answer is no.

import { commandOf } from "../attempts/spec.ts";
import type { Deliverable } from "../deliverables.ts";
import { finalTaskIds } from "../plan/final-tasks.ts";
import { type Graph, isPast, type Node } from "../scheduler/graph.ts";

export const OUTCOMES = ["verified", "partial", "unverified"] as const;
export const CHECKS = ["run", "outputs", "verify", "protect", "failsFirst", "cites", "outputSchema", "review"] as const;
export type Check = (typeof CHECKS)[number];

export interface Verdict {
  outcome: (typeof OUTCOMES)[number];
  /** The tasks whose files or final results nothing has proved. */
  unproved: string[];
  /** The tasks from which a replan has taken a check. */
  loosened: string[];
  /** The files that the request says to save, and that the planner chose to leave out. */
  unsaved: string[];
}

/** The ids of the tasks that these reviewers have passed. */
export const reviewedBy = (reviewers: Node[]): Set<string> =>
  new Set(
    reviewers.flatMap(
      ({ task, state }) =>
        (state.doneBy === "attempt" && !state.proof?.isUntried && !task.forEach && task.reviews) || [],
    ),
  );

function ownChecksOf(node: Node): Check[] {
  const { task, state, items } = node;
  if (state.status !== "done" || state.doneBy !== "attempt") return [];
  if (task.forEach) {
    const [first = [], ...others] = items.map(ownChecksOf);
    return first.filter((check) => others.every((checks) => checks.includes(check)));
  }
  const { protectedFiles, changedBeside, failedFirst, citations } = state.proof ?? {};
  const hasPassed: Partial<Record<Check, unknown>> = {
    run: commandOf(node),
    outputs: task.outputs?.length,
    verify: task.verify?.length,
    protect: task.protect?.length && protectedFiles && !changedBeside?.length,
    failsFirst: failedFirst,
    cites: citations?.links,
    outputSchema: task.outputSchema !== undefined,
  };
  return CHECKS.filter((check) => hasPassed[check]);
}

/** A result that a person provided, or that was imported from a file, has passed no check of its own. */
export function checksPassed(node: Node, reviewed: Set<string>): Check[] | undefined {
  if (node.state.status !== "done") return undefined;
  return [...ownChecksOf(node), ...(reviewed.has((node.parent ?? node).task.id) ? (["review"] as const) : [])];
}

function provesItself(node: Node): boolean {
  const { checkedAt, failedFirst, isVacuous, weakened = [] } = node.state.proof ?? {};
  const checks = ownChecksOf(node);
  // Without `checkedAt`, nobody has looked at what it did to the tests.
  const isVerified = checks.includes("verify") && checkedAt !== undefined && failedFirst !== false && !isVacuous;
  return weakened.length === 0 && (isVerified || checks.includes("run") || checks.includes("cites"));
}

export function verdictOn(
  graph: Graph,
  files: Deliverable[],
  { isUndone, unsaved }: { isUndone: boolean; unsaved: string[] },
): Verdict {
  const listed = graph.listed.filter((node) => !isPast(node));
  const approvals = listed.filter(({ state }) => state.proof?.isApproval);
  const approved = reviewedBy(approvals);
  const final = finalTaskIds(listed.map(({ task, state }) => ({ ...task, status: state.status })));
  const authors = new Set(files.flatMap(({ taskIds = [] }) => taskIds));
  const areAuthorsKnown = files.every(({ taskIds }) => taskIds);
  const work = listed.filter(
    ({ task, items, state }) => task.type !== "checkpoint" && items.length === 0 && state.status === "done",
  );
  const needsProof = ({ task, state, parent }: Node) =>
    authors.has(task.id) ||
    state.proof?.weakened?.length ||
    (!task.isLastReview && (!areAuthorsKnown || (final.has((parent ?? { task }).task.id) && !state.proof?.isApproval)));
  const isProved = (node: Node) => approved.has((node.parent ?? node).task.id) || provesItself(node);
  const unproved = work.filter((node) => needsProof(node) && !isProved(node)).map(({ task }) => task.id);
  const lastReview = approvals.find(({ task }) => task.isLastReview)?.state.proof;
  const loosened = lastReview && !lastReview.isUntried ? [] : (graph.counters.loosened ?? []);
  const isPartial = listed.some(({ state }) => state.status === "skipped" || state.proof?.missing?.length);
  const hasGaps = unproved.length + loosened.length + unsaved.length > 0 || lastReview?.isUntried;
  const isVerified = work.some(isProved) && !hasGaps && !isUndone;
  return { outcome: isPartial ? "partial" : isVerified ? "verified" : "unverified", unproved, loosened, unsaved };
}
