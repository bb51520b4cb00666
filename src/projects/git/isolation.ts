// Whether a project works in worktrees, and on which branch. It is settled before anything starts.
import type { Config } from "../../config/config.ts";
import { type LocalizedText, UserError } from "../../i18n/messages.ts";
import type { Plan } from "../plan/schema.ts";
import { Graph, type Node, upstreamOf } from "../scheduler/graph.ts";
import { type Isolation, Repository } from "./repository.ts";

function hasParallelCoders({ tasks }: Plan): boolean {
  const isCoder = ({ task }: Node) => task.type === "agent" && task.agentId === "coder";
  const coders = Graph.of(tasks).planned.filter(isCoder);
  // In one line, each has another number of them before it.
  const places = new Set(coders.map((coder) => upstreamOf(coder).filter(isCoder).length));
  return places.size < coders.length || coders.some(({ task }) => task.forEach);
}

/** For a plan that no person wrote: parallel coders get worktrees wherever they can be had. */
export async function withIsolation(config: Config, plan: Plan, dir: string | undefined): Promise<Plan> {
  if (plan.isolation || !dir || !hasParallelCoders(plan)) return plan;
  try {
    await (await Repository.around(config.commandEnv, dir)).isolate("project", undefined);
    return { ...plan, isolation: "worktree" };
  } catch (error) {
    if (error instanceof UserError) return plan;
    throw error;
  }
}

export async function isolationFor(
  config: Config,
  plan: Plan,
  { name, dir }: { name: string; dir: string },
): Promise<{ isolation: Isolation | undefined; warnings: LocalizedText[] }> {
  if (plan.isolation !== "worktree") return { isolation: undefined, warnings: [] };
  const repository = await Repository.around(config.commandEnv, dir);
  const isHalfDone = plan.tasks.some(({ status }) => status === "done");
  const [remote, earlier] = [config.storeUrl && config.store.gitRemote, isHalfDone && plan.branch];
  return {
    isolation: await (remote ? repository.isolateOn(remote, name, earlier) : repository.isolate(name, earlier)),
    warnings: (await repository.hasUncommittedWork()) ? [(t) => t.worktree.uncommitted] : [],
  };
}
