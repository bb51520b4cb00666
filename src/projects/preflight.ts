// Finds what would keep a project from running under the present config, before any of it is paid for.

import type { Deps } from "../deps.ts";
import type { LocalizedText } from "../i18n/messages.ts";
import { messagesIn, UserError } from "../i18n/messages.ts";
import { SCRIPTED_MODEL } from "../models/scripted.ts";
import type { InScope } from "./attempts/start.ts";
import { attemptSetups, commandSetups } from "./attempts/start.ts";
import { permittedActors } from "./checks/permission.ts";
import type { RunOptions } from "./launch.ts";
import type { ProjectHeader } from "./lifecycle.ts";
import type { Plan, PlannedTask } from "./plan/schema.ts";
import { candidatesOf } from "./plan/schema.ts";
import { plannerSetup } from "./planner/setup.ts";
import type { Graph } from "./scheduler/graph.ts";
import { isSettled } from "./scheduler/graph.ts";
import { checkWorkDir } from "./work-dir.ts";

export const tasksLeft = (graph: Graph): PlannedTask[] =>
  [...graph.nodes.values()].flatMap(({ task, state }) =>
    isSettled(state.status) || state.status === "cancelled" ? [] : task,
  );

export class Preflight {
  constructor(private readonly deps: Deps<"config" | "store" | "agents" | "projectStore">) {}

  /** Refuses if some task could not run for want of a model, a key, a sandbox or `exec`. Returns warnings about the rest. */
  async team(project: InScope, { tasks, setup = [] }: Pick<Plan, "tasks" | "setup">): Promise<LocalizedText[]> {
    const [config, { agents }] = [this.deps.config(), this.deps];
    const isScripted = project.settings.isScriptedDemo && tasks.every(({ model }) => model === SCRIPTED_MODEL);
    for (const setting of commandSetups(config, project, tasks, project.settings.isolation && setup.length > 0)) {
      const actors = permittedActors(config, setting);
      if (!isScripted) await agents.checkShell(setting, actors);
    }
    const competing = tasks.find((task) => candidatesOf(task) > 1);
    if (competing && !project.settings.isolation) throw new UserError((t) => t.plan.candidatesNeedGit(competing.id));
    const settings = attemptSetups(config, project, tasks);
    if (tasks.some(({ onFailure }) => onFailure === "replan")) settings.push(plannerSetup(config, project));
    const warnings: LocalizedText[] = [];
    for (const setting of settings) warnings.push(...(await agents.check(setting)));
    return [...new Map(warnings.map((warning) => [warning(messagesIn()), warning])).values()];
  }

  /** Checks the work that a project or a request has left, and its directory, under these options. */
  async resume({ id, request }: ProjectHeader, options: RunOptions = {}): Promise<LocalizedText[]> {
    const { config, store, agents, projectStore } = this.deps;
    if (request) return agents.check(plannerSetup(config(), { id, settings: { ...request.options, ...options } }));
    const { graph, settings, fields } = await projectStore.loadCopy(store, id);
    const tasks = tasksLeft(graph);
    const warnings = await this.team({ id, settings: { ...settings, ...options } }, { ...fields, tasks });
    if (tasks.length > 0 || options.dir) await checkWorkDir(config(), settings, options.dir);
    return warnings;
  }
}
