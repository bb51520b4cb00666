// Validates the references between a plan's tasks.
import type { LocalizedText } from "../../i18n/messages.ts";
import { closestMatch } from "../../input/parse.ts";
import { sourceOf } from "../scheduler/for-each.ts";
import { topologicalOrder } from "../scheduler/reachable.ts";
import type { PlannedTask } from "./schema.ts";

/** Above this, "did you mean" suggestions would make validation slow. */
const MAX_TASKS_FOR_HINTS = 500;

const MAX_IDS_IN_CYCLE = 20;
/** The width of a bit set. A plan of the largest size takes 13 passes at most. */
const TASKS_PER_PASS = 4096;

export type Links = Pick<PlannedTask, "id" | "dependsOn" | "itemOf">;

/** Returns cycles that share no task, each in the order in which its tasks would run. */
function cyclesOf(tasks: Links[]): string[][] {
  const dependencies = new Map(tasks.map(({ id, dependsOn }) => [id, dependsOn]));
  // A task's index in `path`, or -1 once it has left it.
  const depths = new Map<string, number>();
  const cycles: string[][] = [];
  for (const { id: root } of tasks) {
    // An explicit stack, since a chain may be longer than the call stack allows.
    const path = depths.has(root) ? [] : [{ id: root, next: 0 }];
    let reportedDepth = -1;
    for (let top = path.at(-1); top; top = path.at(-1)) {
      depths.set(top.id, path.length - 1);
      const dependency = dependencies.get(top.id)?.[top.next++];
      if (dependency === undefined) {
        depths.set(top.id, -1);
        path.pop();
        reportedDepth = Math.min(reportedDepth, path.length - 1);
        continue;
      }
      const depth = depths.get(dependency);
      if (depth === undefined) path.push({ id: dependency, next: 0 });
      else if (depth > reportedDepth) {
        const cycle = path.slice(depth).map(({ id }) => id);
        cycles.push([dependency, ...cycle.reverse()]);
        reportedDepth = path.length - 1;
      }
    }
  }
  return cycles;
}

const cycleText = (ids: string[]) =>
  (ids.length > MAX_IDS_IN_CYCLE ? [...ids.slice(0, MAX_IDS_IN_CYCLE - 2), "…", ...ids.slice(-2)] : ids).join(" → ");

export function graphErrors(tasks: Links[]): LocalizedText[] {
  const ids = new Set<string>();
  const repeated = new Set<string>();
  for (const { id } of tasks) (ids.has(id) ? repeated : ids).add(id);
  const hints = ids.size <= MAX_TASKS_FOR_HINTS ? [...ids] : [];
  const errors = [...repeated].map<LocalizedText>((id) => (t) => t.plan.repeatedId(id));
  for (const { id, dependsOn } of tasks)
    for (const other of dependsOn)
      if (!ids.has(other)) errors.push((t) => t.plan.unknownDependency(id, other, closestMatch(other, hints)));
  for (const cycle of cyclesOf(tasks))
    errors.push((t) => (cycle.length > 2 ? t.plan.cycle : t.plan.ownDependency)(cycleText(cycle)));
  return errors;
}

interface Reference {
  id: string;
  field: "reviews" | "forEach";
  target: string;
}

/**
 * Returns the references whose target is not upstream of their task. One pass over the graph answers for many tasks at
 * once, each as a bit that flows to its dependencies. A task on or after a cycle is not judged.
 */
function notUpstream(references: Reference[], links: Links[]): Set<Reference> {
  const dependencies = new Map(links.map(({ id }) => [id, [] as string[]]));
  for (const { id, dependsOn } of links)
    for (const other of dependsOn) if (dependencies.has(other)) dependencies.get(id)?.push(other);
  const lastFirst = topologicalOrder([...dependencies.keys()], (id) => dependencies.get(id) ?? []).reverse();
  const referrers = new Set(references.map(({ id }) => id));
  const judged = lastFirst.filter((id) => referrers.has(id));
  const wrong = new Set<Reference>();
  while (judged.length > 0) {
    const bits = new Map(judged.splice(0, TASKS_PER_PASS).map((id, index) => [id, 1n << BigInt(index)]));
    const downstream = new Map(bits);
    for (const id of lastFirst) {
      const set = downstream.get(id);
      if (!set) continue;
      for (const other of dependencies.get(id) ?? []) downstream.set(other, set | (downstream.get(other) ?? 0n));
    }
    for (const reference of references) {
      const bit = bits.get(reference.id);
      if (bit && !(bit & (downstream.get(reference.target) ?? 0n))) wrong.add(reference);
    }
  }
  return wrong;
}

/** `reviews` and `forEach` must name an upstream task, and no task may have the id of an item. */
export function referenceErrors(tasks: PlannedTask[], links: Links[]): LocalizedText[] {
  const ids = new Set(links.map(({ id }) => id));
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const references = tasks.flatMap(({ id, reviews = [], forEach }): Reference[] => {
    const reviewed = reviews.map((target) => ({ id, field: "reviews", target }) as const);
    const target = forEach && (sourceOf(forEach, (other) => ids.has(other))?.taskId ?? forEach);
    return target ? [...reviewed, { id, field: "forEach", target }] : reviewed;
  });
  const misdirected = references.length > 0 ? notUpstream(references, links) : undefined;
  const hints = ids.size <= MAX_TASKS_FOR_HINTS ? [...ids] : [];
  const errors: LocalizedText[] = [];
  for (const reference of references) {
    const { id, field, target } = reference;
    const add = (error: LocalizedText) => errors.push((t) => t.plan.inTask(id, error(t)));
    if (!ids.has(target)) add((t) => t.plan.unknownReference(field, target, closestMatch(target, hints)));
    else if (target === id) add((t) => t.plan.ownReference(field));
    else if (misdirected?.has(reference)) add((t) => t.plan.notUpstream(field, target));
    else if (field === "reviews" && byId.get(target)?.type === "checkpoint") add((t) => t.plan.reviewsPerson(target));
  }
  for (const id of ids) {
    const [, parent = ""] = /^(.*)\.[1-9]\d*$/.exec(id) ?? [];
    if (byId.get(parent)?.forEach) errors.push((t) => t.plan.itemId(id, parent));
  }
  return errors;
}
