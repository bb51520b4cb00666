// Decides, before any task starts, whether a project works in worktrees and on which branch.
import type { Config } from "../../config/config.ts";
import { type LocalizedText, UserError } from "../../i18n/messages.ts";
import type { Plan } from "../plan/schema.ts";
import { Graph, type Node } from "../scheduler/graph.ts";
import { topologicalOrder } from "../scheduler/reachable.ts";
import { Repository } from "./repository.ts";

export function hasParallelCoders({ tasks }: Plan): boolean {
  const isCoder = ({ task }: Node) => task.type === "agent" && task.agentId === "coder";
  const nodes = Graph.of(tasks).planned;
  // The most coders on any path that ends at a task. They run in sequence only if one path has them all.
  const onPath = new Map<Node, number>();
  for (const node of topologicalOrder(nodes, ({ dependencies }) => dependencies)) {
    const before = node.dependencies.reduce((most, other) => Math.max(most, onPath.get(other) ?? 0), 0);
    onPath.set(node, before + Number(isCoder(node)));
  }
  const coders = nodes.filter(isCoder);
  return coders.some(({ task }) => task.forEach) || ![0, ...onPath.values()].includes(coders.length);
}

/** Turns on worktrees, unless the plan has its own say or the directory's repository does not allow them. */
export async function withIsolation(config: Config, plan: Plan, dir: string | undefined): Promise<Plan> {
  if (plan.isolation || !dir) return plan;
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
  { name, dir, attach }: { name: string; dir: string; attach: string[] | undefined },
) {
  const warnings: LocalizedText[] = [];
  if (plan.isolation !== "worktree") return { isolation: undefined, warnings };
  const repository = await Repository.around(config.commandEnv, dir);
  const remote = config.gitRemote;
  const previous = plan.tasks.some(({ status }) => status === "done") && plan.branch;
  const isolation = await (remote ? repository.isolateOn(remote, name, previous) : repository.isolate(name, previous));
  if (await repository.hasUncommittedWork(attach)) warnings.push((t) => t.worktree.uncommitted);
  return { isolation, warnings };
}
