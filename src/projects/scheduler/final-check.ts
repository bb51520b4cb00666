// A project whose tasks have all ended is completed only once its checks hold for what it delivers. This decides when they
// run again, and what follows if one fails. `projects/final-check/` runs them.
import { isPast, isSettled, type Node } from "./graph.ts";
import { reopenTasks } from "./reopening.ts";
import type { Transition } from "./transition.ts";

export type FinalCheckResult =
  /** `taskIds` are those whose checks had to run again. */
  | { taskIds: string[] }
  /** A check of `ownerId` has failed, and `suspectIds` have changed the files since it passed. Without an owner, none could run. */
  | { error: string; ownerId?: string; suspectIds?: string[] };

export const hasChecks = ({ task, state }: Node): boolean =>
  state.doneBy === "attempt" &&
  !task.forEach &&
  task.recheck !== false &&
  Boolean(task.outputs?.length || task.verify?.length);

export const hasLastingChecks = (node: Node): boolean => hasChecks(node) && !node.state.isRetired;

/** Fails a task that had ended, so that a person can retry it, skip it or give its result. Its dependants stay as they are. */
function failAfterItsEnd(transition: Transition, node: Node, error: string): void {
  const unsettled = { result: undefined, doneBy: undefined, proof: undefined };
  if (node.parent?.state.status === "done") transition.move(node.parent, { ...unsettled, status: "expanded" });
  transition.block(node, { ...unsettled, error });
}

/** Follows every decision. Any change of the tasks outdates the final check. */
export function scheduleFinalCheck(transition: Transition): void {
  const { graph, decision, conditions } = transition;
  const { counters } = graph;
  const hasChanged = decision.changes.length + decision.reshaped.size > 0 || counters.isCancelled;
  if (!hasChanged) return;
  if (counters.finalCheck?.state === "running") decision.finalCheck.push("stop");
  counters.finalCheck = undefined;
  if (graph.status !== "completed") return;
  const [noWorkDir, last] = [conditions.whyNoWorkDir?.(), decision.changes.at(-1)?.node];
  if (noWorkDir && last && graph.nodes.has(last.task.id)) failAfterItsEnd(transition, last, noWorkDir);
  else if (graph.listed.some(hasLastingChecks)) {
    counters.finalCheck = { state: "running", generation: ++counters.generation };
    decision.finalCheck.push("start");
  }
}

export function applyFinalCheck(transition: Transition, generation: number, result: FinalCheckResult): void {
  const { graph, decision, conditions } = transition;
  const { counters } = graph;
  if (counters.finalCheck?.state !== "running" || counters.finalCheck.generation !== generation) return;
  decision.finalCheck.push("end");
  counters.finalCheck = "taskIds" in result ? { state: "passed", taskIds: result.taskIds } : undefined;
  if ("taskIds" in result) return;

  const { error, ownerId, suspectIds = [] } = result;
  const suspects = suspectIds
    .map((id) => graph.node(id))
    .filter((node) => isSettled(node.state.status) && !isPast(node));
  // A command would only do the same again.
  const agents = suspects.filter(({ task, state }) => task.type === "agent" || state.onFallback);
  const { sentBackFor = [] } = counters;
  if (ownerId !== undefined && agents.length > 0 && !sentBackFor.includes(ownerId)) {
    counters.sentBackFor = [...sentBackFor, ownerId];
    reopenTasks(transition, agents, { checkOf: ownerId }, error);
    return;
  }
  const blamed = suspects[0] ?? graph.nodes.get(ownerId ?? "") ?? graph.listed.find(hasLastingChecks);
  const { broke, noLongerHolds, couldNotRun } = conditions.t.proof.finalCheck;
  const text =
    ownerId === undefined
      ? couldNotRun(error)
      : blamed?.task.id === ownerId
        ? noLongerHolds(error)
        : broke(ownerId, error);
  if (blamed) failAfterItsEnd(transition, blamed, text);
}
