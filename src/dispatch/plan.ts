// Checks a plan whole, and lists all that is wrong with it.
import { type Config, unknownAgent } from "../config/config.ts";
import { allOf, Refusal, type Text } from "../i18n/messages.ts";
import { isMap } from "../input/fields.ts";
import { readDocument } from "../input/files.ts";
import { likelyMeant, parse } from "../input/parse.ts";
import {
  type Plan,
  type PlannedTask,
  planSchema,
  taskFields,
  taskSchema,
  UNSUPPORTED_TASK_FIELDS,
} from "./plan-schema.ts";

const MAX_TASKS = 50_000;
/** Past this, looking for the id that was meant would make a refusal slow. */
const MAX_TASKS_FOR_HINTS = 500;

/** What other tools call a task's fields. */
const OTHER_NAMES: [RegExp, string][] = [
  [/\.(dependencies|depends|deps|needs|requires|after)$/i, "dependsOn"],
  [/\.timeout$/i, "timeoutSeconds"],
  [/\.(agent|role)$/i, "agentId"],
];

type Links = Pick<PlannedTask, "id" | "dependsOn">;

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

function graphErrors(tasks: Links[]): Text[] {
  const ids = new Set<string>();
  const repeated = new Set<string>();
  for (const { id } of tasks) (ids.has(id) ? repeated : ids).add(id);
  const hints = ids.size <= MAX_TASKS_FOR_HINTS ? [...ids] : [];
  return [
    ...[...repeated].map<Text>((id) => (t) => t.plan.repeatedId(id)),
    ...tasks.flatMap(({ id, dependsOn }) =>
      dependsOn
        .filter((other) => !ids.has(other))
        .map<Text>((other) => (t) => t.plan.unknownDependency(id, other, likelyMeant(other, hints))),
    ),
    ...cyclesOf(tasks).map<Text>(
      (cycle) => (t) => (cycle.length > 2 ? t.plan.cycle : t.plan.ownDependency)(cycle.join(" → ")),
    ),
  ];
}

const isSet = (value: unknown) => value !== undefined && !(Array.isArray(value) && value.length === 0);

function taskErrors(task: PlannedTask, config: Config): Text[] {
  const agentIds = task.type === "agent" ? [task.agentId, task.fallbackAgentId] : [];
  const unsupported = [
    ...UNSUPPORTED_TASK_FIELDS.filter((field) => isSet(task[field])),
    ...(task.type === "command" ? ['type: "command"'] : []),
    ...(task.onFailure === "replan" ? ['onFailure: "replan"'] : []),
  ];
  const errors: Text[] = [
    ...agentIds.flatMap((id) => (id === undefined || config.members.has(id) ? [] : [unknownAgent(config, id)])),
    ...unsupported.map<Text>((field) => (t) => t.plan.unsupported(field)),
    ...(task.type === "agent" && task.description.trim() === "" ? [((t) => t.plan.noDescription) satisfies Text] : []),
  ];
  return errors.map((error) => (t) => t.plan.inTask(task.id, error(t)));
}

/** What can still be read of the tasks in a plan that misses its schema, so that its other errors are listed too. */
function readableTasks(listed: unknown[]): { whole: PlannedTask[]; links: Links[] } {
  const valuesOf = <Value>(results: ({ value: Value } | object)[]) =>
    results.flatMap((one) => ("value" in one ? [one.value] : []));
  const linksSchema = taskFields.pick({ id: true, dependsOn: true });
  return {
    whole: valuesOf<PlannedTask>(listed.map((task) => parse(taskSchema, task))),
    links: valuesOf<Links>(listed.map((task) => parse(linksSchema, task))),
  };
}

export type CheckedPlan = { plan: Plan; warnings: Text[] } | { errors: Text[] };

export function checkPlan(document: unknown, config: Config): CheckedPlan {
  if (!isMap(document)) return { errors: [(t) => t.plan.notAPlan] };
  const listed = [Object.entries(document).find(([key]) => key.toLowerCase() === "tasks")?.[1] ?? []].flat();
  if (listed.length > MAX_TASKS) return { errors: [(t) => t.plan.tooManyTasks(listed.length, MAX_TASKS)] };

  const parsed = parse(planSchema, document);
  const plan = "value" in parsed ? parsed.value : undefined;
  const { whole, links } = plan ? { whole: plan.tasks, links: plan.tasks } : readableTasks(listed);
  const errors = [
    ...("errors" in parsed ? parsed.errors : []),
    ...graphErrors(links),
    ...whole.flatMap((task) => taskErrors(task, config)),
  ];
  const name = plan?.project ?? document.project;
  if (typeof name === "string" && /[\\/]/.test(name)) errors.push((t) => t.plan.badName(name));
  if (plan?.isolation !== undefined) errors.push((t) => t.plan.unsupported("isolation"));
  if (!plan || errors.length > 0) return { errors };

  const slips = new Map(
    parsed.unknownKeys.flatMap(({ path, nearest, isLikelyTypo }) => {
      const meant = OTHER_NAMES.find(([pattern]) => pattern.test(path))?.[1] ?? (isLikelyTypo && nearest);
      return meant ? [[meant, path]] : [];
    }),
  );
  return {
    plan,
    warnings: [...slips].map(
      ([meant, path]) =>
        (t) =>
          t.plan.likelyTypo(path, meant),
    ),
  };
}

export function acceptPlan(document: unknown, config: Config, source: string): { plan: Plan; warnings: Text[] } {
  const checked = checkPlan(document, config);
  if ("errors" in checked) throw new Refusal((t) => t.plan.invalid(source, allOf(checked.errors, t)));
  return checked;
}

export const readPlan = async (file: string, config: Config) => acceptPlan(await readDocument(file), config, file);
