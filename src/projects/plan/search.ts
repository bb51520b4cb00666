// Whether a project's agents can search the web.
import type { Config } from "../../config/config.ts";
import { orUndefined } from "../../input/or-undefined.ts";
import { resolveAgent } from "../../sessions/setup/agent-setup.ts";
import { searchBackend } from "../../tools/web/search/backend.ts";
import { attemptSetup, type InScope } from "../attempts/start.ts";

interface AssignedTask {
  agentId?: string | null | undefined;
  model?: string | null | undefined;
  cites?: boolean | undefined;
}

const isResearch = ({ agentId, cites }: AssignedTask) =>
  cites === true || agentId === "research" || agentId === "trader";

function maySearch(config: Config, project: InScope, { agentId, model }: AssignedTask): boolean {
  // A finished project may name an agent that has since left the config.
  const resolved = orUndefined(() =>
    resolveAgent(config, attemptSetup(config, project, agentId ?? "main", model ?? undefined)),
  );
  if (!resolved) return false;
  // An outside agent brings its own tools for the web.
  return resolved.runtime !== undefined || searchBackend(config, resolved.agent, resolved.calledModels) !== undefined;
}

export const teamMaySearch = (config: Config, project: InScope): boolean =>
  [...config.members.keys()].some((agentId) => maySearch(config, project, { agentId }));

/** Whether some tasks would be better with a search, and none of those has one. */
export function lacksSearch(config: Config, project: InScope, tasks: AssignedTask[]): boolean {
  const research = tasks.filter(isResearch);
  return research.length > 0 && !research.some((task) => maySearch(config, project, task));
}
