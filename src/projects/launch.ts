// From a checked plan to a project: its name, its directory, and a look at all that could keep it from running.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { findAccount, targetsIn } from "../config/accounts.ts";
import type { Config } from "../config/config.ts";
import { filled } from "../config/expand.ts";
import { type LocalizedText, messagesIn, UserError } from "../i18n/messages.ts";
import { ensureWritable } from "../input/files.ts";
import type { ScopeSettings } from "../sessions/store/scopes.ts";
import { recordEvent } from "../store/events.ts";
import type { Db, Tx } from "../store/store.ts";
import { guardedPaths, isWithin, realPath } from "../tools/access.ts";
import { commandSettingsFor, settingsFor } from "./attempts/start.ts";
import { permittedActors } from "./checks/permission.ts";
import type { Dispatch } from "./dispatch.ts";
import { isolationFor, withIsolation } from "./git/isolation.ts";
import { fileNameOf } from "./names.ts";
import { importTaskStates } from "./plan/import-state.ts";
import { withPhases } from "./plan/levels.ts";
import type { Plan, PlannedTask } from "./plan/schema.ts";
import { plannerSetting } from "./planner/setup.ts";
import { type ProjectRef, projectNamed, projectWithId } from "./store.ts";
import { mirrorPaths, retire } from "./views/mirror.ts";

/** What a person chooses on the command line, and a plan cannot. */
export type RunOptions = Omit<ScopeSettings, "language" | "isolation" | "chatModel" | "chatThinking">;

export interface Proposal {
  plan: Plan;
  /** What `forEach` had made, if it comes from a half-done file. */
  items?: PlannedTask[];
  /** The name that it would like. */
  name: string;
  /**
   * `made-up`: nobody chose the name, so a folder that has it already is someone else's.
   * `tasks-folder`: it comes from `file`, which someone put in `tasks/active/`.
   */
  origin: "file" | "made-up" | "tasks-folder";
  file?: string;
  options: RunOptions;
  /** The scope in which it was planned, if it was. */
  scopeId?: string;
  warnings?: LocalizedText[];
}

export interface Draft extends ProjectRef {
  proposal: Proposal;
  plan: Plan;
  settings: ScopeSettings & { dir: string };
  warnings: LocalizedText[];
}

export const projectsRoot = ({ home, paths, env }: Config) => home.expand(filled(paths.projectsRoot, env));

const defaultDir = (config: Config, name: string) => path.join(projectsRoot(config), fileNameOf(name));

export async function freeName(
  db: Db,
  config: Config,
  { name, origin, file, options }: Pick<Proposal, "name" | "origin" | "file" | "options">,
): Promise<string> {
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? name : `${name}-${number}`;
    const files = Object.values(mirrorPaths(config.home, candidate)).filter((other) => other !== file);
    if (origin === "made-up" && !options.dir) files.push(defaultDir(config, candidate));
    if (!files.some((file) => fs.existsSync(file)) && !(await projectNamed(db, candidate))) return candidate;
  }
}

/** Makes the directory, unless agents could not work in it. */
export function prepareDir(config: Config, dir = projectsRoot(config)): void {
  const { hidden, tasks } = guardedPaths(config);
  const real = realPath(dir);
  if (hidden.includes(real) || isWithin(tasks, real)) throw new UserError((t) => t.project.forbiddenDir(dir));
  ensureWritable(dir);
}

/** Refuses if some task could not run for want of a model, a key, a sandbox or `exec`. Gives warnings about the rest. */
export async function checkTeam(
  { config, turns }: Dispatch,
  id: string,
  scope: ScopeSettings,
  { tasks, setup = [] }: Pick<Plan, "tasks" | "setup">,
): Promise<LocalizedText[]> {
  for (const setting of commandSettingsFor(config, id, scope, tasks, scope.isolation ? setup : []))
    await turns.checkShell(setting, permittedActors(config, setting));
  const settings = settingsFor(config, id, scope, tasks);
  if (tasks.some(({ onFailure }) => onFailure === "replan"))
    settings.push(plannerSetting(config, id, scope, undefined));
  const warnings: LocalizedText[] = [];
  for (const setting of settings) warnings.push(...(await turns.check(setting)));
  return [...new Map(warnings.map((warning) => [warning(messagesIn()), warning])).values()];
}

const unfinishedTasks = (plan: Plan) => plan.tasks.filter(({ status }) => status !== "done" && status !== "skipped");

/** The plan with what code adds to it: a checkpoint between phases, and worktrees for parallel coders. */
export async function completedPlan(config: Config, { plan, origin, options }: Proposal): Promise<Plan> {
  const phased = withPhases(plan, messagesIn(plan.language ?? config.language));
  return origin === "made-up" ? withIsolation(config, phased, options.dir) : phased;
}

/** Settles all that a person may want to see before saying yes. It changes nothing. */
export async function draftProject(dispatch: Dispatch, proposal: Proposal): Promise<Draft> {
  const { config, store } = dispatch;
  const plan = await completedPlan(config, proposal);
  const id = proposal.scopeId ?? randomUUID();
  const name = await freeName(store.db, config, proposal);
  const dir = proposal.options.dir ?? defaultDir(config, name);
  const { isolation, warnings } = await isolationFor(config, plan, { name, dir });
  const settings = { ...proposal.options, dir, language: plan.language, isolation };
  for (const { channel } of targetsIn(plan.notify))
    if (!findAccount(config.accounts, channel)) warnings.push((t) => t.channel.targetIsOff(channel));
  warnings.unshift(...(proposal.warnings ?? []));
  warnings.push(...(await checkTeam(dispatch, id, settings, { ...plan, tasks: unfinishedTasks(plan) })));
  return { proposal, plan, id, name, settings, warnings };
}

/** Stores the project, unless another process that waited for the same planner has. Its first tasks start at once. */
export async function createProject({ config, worker, projects }: Dispatch, tx: Tx, draft: Draft): Promise<ProjectRef> {
  const { id, plan, proposal } = draft;
  const made = await projectWithId(tx.db, id);
  if (made) return made;
  // Another process may have taken the name since the draft. If it took up the same file, this one follows it.
  const rival = proposal.origin === "tasks-folder" && (await projectNamed(tx.db, draft.name));
  if (rival) return rival;
  const name = await freeName(tx.db, config, proposal);
  const dir = proposal.options.dir ?? defaultDir(config, name);
  prepareDir(config, dir);
  const { tasks, ...fields } = plan;
  await projects.create(
    tx,
    { id, name, fields, settings: { ...draft.settings, dir } },
    importTaskStates(tasks, proposal.items ?? []),
  );
  const played = new Set(
    settingsFor(config, id, draft.settings, unfinishedTasks(plan)).flatMap(({ settings }) => settings.roleId ?? []),
  );
  if (played.size > 0) {
    const text = messagesIn(plan.language ?? config.language).project.rolesPlayed([...played]);
    await recordEvent(tx, id, { type: "notice", taskId: null, text });
  }
  await worker.adopt(tx, id);
  return { id, name };
}

export async function startProject(dispatch: Dispatch, draft: Draft): Promise<ProjectRef> {
  const { id, plan, proposal } = draft;
  const project = await dispatch.store.transact((tx) => createProject(dispatch, tx, draft));
  if (proposal.file && project.id === id)
    retire(dispatch.config.home, proposal.file, { ...plan, project: project.name });
  return project;
}
