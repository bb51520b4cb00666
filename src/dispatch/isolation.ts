// Whether a project works in worktrees, and on which branch. It is settled before anything starts.
import type { Config } from "../config/config.ts";
import { Refusal, type Text } from "../i18n/messages.ts";
import { FRESH, Graph } from "./graph.ts";
import type { Plan } from "./plan-schema.ts";
import { type Isolation, Repository } from "./repository.ts";

/** Coders are all in one line only if one path through the graph has every one of them. */
function hasParallelCoders({ tasks }: Plan): boolean {
  const coders = new Set(tasks.filter(({ type, agentId }) => type === "agent" && agentId === "coder"));
  const counted = tasks.map((task) => ({ task: { ...task, estimateSeconds: Number(coders.has(task)) }, state: FRESH }));
  const areInLine = new Graph(counted).planned.some(({ pathSeconds }) => pathSeconds === coders.size);
  return !areInLine || [...coders].some(({ forEach }) => forEach);
}

/** For a plan that no person wrote: parallel coders get worktrees wherever they can be had. */
export async function withIsolation(config: Config, plan: Plan, dir: string | undefined): Promise<Plan> {
  if (plan.isolation || !dir || !hasParallelCoders(plan)) return plan;
  try {
    await (await Repository.around(config.commandEnv, dir)).isolate("project", undefined);
    return { ...plan, isolation: "worktree" };
  } catch (error) {
    if (error instanceof Refusal) return plan;
    throw error;
  }
}

export async function isolationFor(
  config: Config,
  plan: Plan,
  { name, dir }: { name: string; dir: string },
): Promise<{ isolation: Isolation | undefined; warnings: Text[] }> {
  if (plan.isolation !== "worktree") return { isolation: undefined, warnings: [] };
  const repository = await Repository.around(config.commandEnv, dir);
  const isHalfDone = plan.tasks.some(({ status }) => status === "done");
  return {
    isolation: await repository.isolate(name, isHalfDone && plan.branch),
    warnings: (await repository.hasUncommittedWork()) ? [(t) => t.worktree.uncommitted] : [],
  };
}
