// What can be wrong in how a plan's tasks refer to each other.
import type { LocalizedText } from "../../i18n/messages.ts";
import { likelyMeant } from "../../input/parse.ts";
import { sourceOf } from "../scheduler/for-each.ts";
import type { PlannedTask } from "./schema.ts";

/** Past this, looking for the id that was meant would make a refusal slow. */
const MAX_TASKS_FOR_HINTS = 500;

export type Links = Pick<PlannedTask, "id" | "dependsOn" | "itemOf">;

/** One cycle of each knot, as a path in the order in which its tasks would run. */
function cyclesOf(tasks: Links[]): string[][] {
  const dependencies = new Map(tasks.map(({ id, dependsOn }) => [id, dependsOn]));
  const visits = new Map<string, "open" | "closed">();
  const cycles: string[][] = [];
  const reported = new Set<string>();
  for (const { id: root } of tasks) {
    // A stack of our own, since a chain may be longer than the call stack allows.
    const path = visits.has(root) ? [] : [{ id: root, next: 0 }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      visits.set(top.id, "open");
      const dependency = dependencies.get(top.id)?.[top.next++];
      if (dependency === undefined) {
        visits.set(top.id, "closed");
        path.pop();
      } else if (!visits.has(dependency)) path.push({ id: dependency, next: 0 });
      else if (visits.get(dependency) === "open" && !reported.has(dependency) && !reported.has(top.id)) {
        const cycle = path.slice(path.findLastIndex(({ id }) => id === dependency)).map(({ id }) => id);
        for (const id of cycle) reported.add(id);
        cycles.push([dependency, ...cycle.reverse()]);
      }
    }
  }
  return cycles;
}

export function graphErrors(tasks: Links[]): LocalizedText[] {
  const ids = new Set<string>();
  const repeated = new Set<string>();
  for (const { id } of tasks) (ids.has(id) ? repeated : ids).add(id);
  const hints = ids.size <= MAX_TASKS_FOR_HINTS ? [...ids] : [];
  return [
    ...[...repeated].map<LocalizedText>((id) => (t) => t.plan.repeatedId(id)),
    ...tasks.flatMap(({ id, dependsOn }) =>
      dependsOn
        .filter((other) => !ids.has(other))
        .map<LocalizedText>((other) => (t) => t.plan.unknownDependency(id, other, likelyMeant(other, hints))),
    ),
    ...cyclesOf(tasks).map<LocalizedText>(
      (cycle) => (t) => (cycle.length > 2 ? t.plan.cycle : t.plan.ownDependency)(cycle.join(" → ")),
    ),
  ];
}

/** Which of `wanted` come after the task, however far. The search ends when it has found them all. */
function downstreamOf(id: string, wanted: string[], dependants: Map<string, string[]>): Set<string> {
  const missing = new Set(wanted);
  const reached = new Set(dependants.get(id));
  for (const next of reached) {
    if (missing.delete(next) && missing.size === 0) break;
    for (const dependant of dependants.get(next) ?? []) reached.add(dependant);
  }
  return new Set(wanted.filter((one) => !missing.has(one)));
}

function grouped<Item>(pairs: [string, Item][]): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const [key, item] of pairs) if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  return groups;
}

/** `reviews` and `forEach` must name a task that comes before, and no task may have the id of an item. */
export function referenceErrors(tasks: PlannedTask[], links: Links[]): LocalizedText[] {
  const ids = new Set(links.map(({ id }) => id));
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const dependants = grouped(links.flatMap(({ id, dependsOn }) => dependsOn.map<[string, string]>((on) => [on, id])));
  const references = grouped(
    tasks.flatMap(({ id, reviews = [], forEach }) => {
      const sources = forEach ? [sourceOf(forEach, (other) => ids.has(other))?.taskId ?? forEach] : [];
      const by = (field: string) => (target: string) => [target, { id, field }] satisfies [string, unknown];
      return [...reviews.map(by("reviews")), ...sources.map(by("forEach"))];
    }),
  );
  const hints = ids.size <= MAX_TASKS_FOR_HINTS ? [...ids] : [];
  const errors: LocalizedText[] = [];
  for (const [target, askers] of references) {
    const after = downstreamOf(
      target,
      askers.map(({ id }) => id),
      dependants,
    );
    for (const { id, field } of askers) {
      const add = (error: LocalizedText) => errors.push((t) => t.plan.inTask(id, error(t)));
      if (!ids.has(target)) add((t) => t.plan.unknownReference(field, target, likelyMeant(target, hints)));
      else if (target === id) add((t) => t.plan.ownReference(field));
      else if (!after.has(id)) add((t) => t.plan.notUpstream(field, target));
      else if (field === "reviews" && byId.get(target)?.type === "checkpoint") add((t) => t.plan.reviewsPerson(target));
    }
  }
  for (const id of ids) {
    const [, parent = ""] = /^(.*)\.[1-9]\d*$/.exec(id) ?? [];
    if (byId.get(parent)?.forEach) errors.push((t) => t.plan.itemId(id, parent));
  }
  return errors;
}
