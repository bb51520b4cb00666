// Validates a plan, and collects all its errors.

import { type Config, unknownAgent } from "../../config/config.ts";
import { cutShort, type LocalizedText, localizeAll, UserError } from "../../i18n/messages.ts";
import { isMap } from "../../input/fields.ts";
import { readDocument } from "../../input/files.ts";
import { errorsOf, parse, type UnknownKey } from "../../input/parse.ts";
import { matcherOf } from "../../tools/globs.ts";
import { compileSchema } from "../checks/output-schema.ts";
import { staysInside } from "../names.ts";
import { ITEM, sourceOf } from "../scheduler/for-each.ts";
import { unfilledTask } from "./placeholders.ts";
import { type Plan, type PlannedTask, planSchema, taskFields, taskSchema } from "./schema.ts";
import { graphErrors, type Links, referenceErrors } from "./validate-graph.ts";
import { inputErrors } from "./validate-inputs.ts";

const MAX_TASKS = 50_000;
/** Leaves room in a list of warnings for those that are added at launch. */
const MAX_WARNINGS = 20;

/** What other tools call a task's fields. */
const FIELD_ALIASES: [RegExp, string][] = [
  [/\.(dependencies|depends|deps|needs|requires|after)$/i, "dependsOn"],
  [/\.timeout$/i, "timeoutSeconds"],
  [/\.(agent|role)$/i, "agentId"],
  [/\.(command|cmd|script)$/i, "run"],
  [/\.schema$/i, "outputSchema"],
  [/\.(checks?|tests?|validate)$/i, "verify"],
];

/** Safety fields that have no effect at the wrong level, and where each belongs. */
const MISPLACED_FIELDS: [RegExp, "task" | "project" | "flag"][] = [
  [
    /^(verify|outputs|protect|fails_?first|cites|recheck|output_?schema|reviews|on_?failure|timeout_?seconds)$/i,
    "task",
  ],
  [/\.(isolation|setup|criteria|max_?review_?rounds)$/i, "project"],
  [/(^|\.)(max_?cost|max_?tokens|caps|budget)$/i, "flag"],
];

/** Fields that a task of this type cannot honour. Ignoring them would mislead. */
const UNSUPPORTED_FIELDS = {
  agent: ["run"],
  command: ["reviews", "candidates"],
  checkpoint: ["run", "outputs", "verify", "protect", "failsFirst", "cites", "outputSchema", "reviews", "forEach"],
} as const;

const ITEM_FIELD = /\{\{\s*item[.[][^}]*\}\}/i;

const isOwn = ({ itemOf }: Links) => itemOf === undefined;

const isSet = (value: unknown) =>
  value !== undefined && value !== false && !(Array.isArray(value) && value.length === 0);

async function checkTask(task: PlannedTask, config: Config): Promise<Record<"errors" | "warnings", LocalizedText[]>> {
  const { type, agentId, fallbackAgentId, description, run, outputs = [], verify = [], outputSchema } = task;
  const { protect = [], failsFirst } = task;
  const [errors, warnings]: [LocalizedText[], LocalizedText[]] = [[], []];
  for (const id of type === "checkpoint" ? [] : [agentId, fallbackAgentId])
    if (id !== undefined && !config.members.has(id)) errors.push(unknownAgent(config, id));
  for (const field of UNSUPPORTED_FIELDS[type])
    if (isSet(task[field])) errors.push((t) => t.plan.misplaced(field, type));
  if (type === "agent" && description.trim() === "") errors.push((t) => t.plan.noDescription);
  if (type === "command" && !run) errors.push((t) => t.plan.noRun);
  for (const path of outputs) if (!staysInside(path)) errors.push((t) => t.plan.outputOutside(path));
  if (failsFirst && verify.length === 0) errors.push((t) => t.proof.failsFirstNeedsVerify);
  if (type !== "command" && (task.candidates ?? 1) > 1 && (verify.length === 0 || task.reviews?.length))
    errors.push((t) => t.plan.candidatesNeedVerify);
  for (const glob of protect) if (!staysInside(glob) || glob.startsWith("!")) errors.push((t) => t.proof.badGlob(glob));
  const locked = protect.length > 0 ? outputs.filter((file) => matcherOf(protect)(file.replace(/^\.\//, ""))) : [];
  if (locked.length > 0) errors.push((t) => t.proof.protectsOutput(locked));
  if ([run ?? "", ...verify].some((command) => command.match(ITEM))) warnings.push((t) => t.plan.itemInCommand);
  const written = unfilledTask(task);
  const unfilled = [written.description, ...(written.outputs ?? [])]
    .join(" ")
    .match(task.forEach ? ITEM_FIELD : ITEM)?.[0];
  if (unfilled) warnings.push((t) => t.plan.unfilled(unfilled));
  for (const path of outputs)
    if (/[*?]|[,，、]\s*[^\s,，、]+\./.test(path)) warnings.push((t) => t.plan.oddOutput(path));
  if (outputSchema !== undefined) {
    const schema = await compileSchema(outputSchema);
    if ("error" in schema) errors.push((t) => t.plan.badSchema(schema.error));
    else if (schema.ignoredKeywords.length > 0) warnings.push((t) => t.plan.oddSchema(schema.ignoredKeywords));
  }
  const named = (texts: LocalizedText[]) => texts.map<LocalizedText>((text) => (t) => t.plan.inTask(task.id, text(t)));
  return { errors: named(errors), warnings: named(warnings) };
}

/** One warning for each kind of typo, however many tasks have it. */
function typoWarnings(unknownKeys: UnknownKey[]): LocalizedText[] {
  const warnings = new Map<string, LocalizedText>();
  for (const { path, nearest, isLikelyTypo } of unknownKeys) {
    const place = MISPLACED_FIELDS.find(([pattern]) => pattern.test(path))?.[1];
    const meant = FIELD_ALIASES.find(([pattern]) => pattern.test(path))?.[1] ?? (isLikelyTypo && nearest);
    if (place) warnings.set(path.replace(/.*\./, ""), (t) => t.plan.otherPlace(path, t.plan.places[place]));
    else if (meant) warnings.set(`meant ${meant}`, (t) => t.plan.likelyTypo(path, meant));
  }
  return [...warnings.values()];
}

/** Makes a `forEach` source a direct dependency, since the task reads its result. */
function withSources(tasks: PlannedTask[]): PlannedTask[] {
  const ids = new Set(tasks.map(({ id }) => id));
  return tasks.map((task) => {
    const source = task.forEach && sourceOf(task.forEach, (id) => ids.has(id))?.taskId;
    return source && !task.dependsOn.includes(source) ? { ...task, dependsOn: [...task.dependsOn, source] } : task;
  });
}

/** Salvages the tasks of a plan that fails its schema, so that its other errors are listed too. */
function readableTasks(listed: unknown[]): { whole: PlannedTask[]; links: Links[] } {
  const valuesOf = <Value>(results: ({ value: Value } | object)[]) =>
    results.flatMap((one) => ("value" in one ? [one.value] : []));
  const linksSchema = taskFields.pick({ id: true, dependsOn: true, itemOf: true });
  return {
    whole: valuesOf<PlannedTask>(listed.map((task) => parse(taskSchema, task))).filter(isOwn),
    links: valuesOf<Links>(listed.map((task) => parse(linksSchema, task))).filter(isOwn),
  };
}

export interface AcceptedPlan {
  plan: Plan;
  /** The `forEach` items in the file of a project that has already run. */
  items: PlannedTask[];
  warnings: LocalizedText[];
}

type RejectedPlan = { errors: LocalizedText[] };

export async function checkPlan(document: unknown, config: Config): Promise<AcceptedPlan | RejectedPlan> {
  if (!isMap(document)) return { errors: [(t) => t.plan.notAPlan] };
  const listed = [Object.entries(document).find(([key]) => key.toLowerCase() === "tasks")?.[1] ?? []].flat();
  if (listed.length > MAX_TASKS) return { errors: [(t) => t.plan.tooManyTasks(listed.length, MAX_TASKS)] };

  const parsed = parse(planSchema, document);
  const plan = "value" in parsed ? parsed.value : undefined;
  // The last review is made anew for the tasks as they stand, so what it names may be gone.
  const own = plan?.tasks
    .filter(isOwn)
    .map((task) => (task.isLastReview ? { ...task, dependsOn: [], reviews: [] } : task));
  const { whole, links } = own ? { whole: own, links: own } : readableTasks(listed);
  const results = [];
  // One at a time: each distinct `outputSchema` holds a validator in memory while it compiles.
  for (const task of whole) results.push(await checkTask(task, config));
  const taskErrors = results.flatMap((result) => result.errors);
  const errors = [...errorsOf(parsed), ...graphErrors(links), ...referenceErrors(whole, links), ...taskErrors];
  if (plan?.inputs) errors.push(...cutShort(inputErrors({ ...plan, tasks: whole })));
  const name = plan?.project ?? document.project;
  if (typeof name === "string" && /[\\/]/.test(name)) errors.push((t) => t.plan.badName(name));
  if (own?.every(({ isLastReview }) => isLastReview)) errors.push((t) => t.plan.notAPlan);
  if (!plan || errors.length > 0) return { errors };

  const warnings = [...typoWarnings(parsed.unknownKeys), ...results.flatMap((result) => result.warnings)];
  if (isSet(plan.setup) && plan.isolation !== "worktree") warnings.push((t) => t.plan.setupUnused);
  const items = plan.tasks.filter((task) => !isOwn(task));
  return { plan: { ...plan, tasks: withSources(whole) }, items, warnings: cutShort(warnings, MAX_WARNINGS) };
}

export async function acceptPlan(document: unknown, config: Config, source: string): Promise<AcceptedPlan> {
  const checked = await checkPlan(document, config);
  if ("errors" in checked) throw new UserError((t) => t.plan.invalid(source, localizeAll(checked.errors, t)));
  return checked;
}

export const readPlan = async (file: string, config: Config) => acceptPlan(await readDocument(file), config, file);
