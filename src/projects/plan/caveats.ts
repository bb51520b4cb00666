import type { Config } from "../../config/config.ts";
import type { Messages } from "../../i18n/messages.ts";
import type { AgentChecks } from "../../sessions/agent-checks.ts";
import { teamMaySearch } from "../../tools/web/search.ts";
import { attemptSetups, commandSetups } from "../attempts/start.ts";
import type { Draft } from "../launch.ts";

/** Where a project would work and what its team could not do, for the person who is to say yes. */
export async function planCaveats(config: Config, agents: AgentChecks, draft: Draft, t: Messages): Promise<string[]> {
  const limits = new Set<string>(teamMaySearch(config) ? [] : [t.limits.noSearch]);
  const { plan } = draft;
  const atWork = [...attemptSetups(config, draft, plan.tasks), ...commandSetups(config, draft, plan.tasks)];
  for (const setup of atWork) {
    const sandbox = await agents.sandboxOf(setup);
    const hosts = [...(draft.settings.allowNet ?? []), ...(config.members.get(setup.agentId)?.sandbox.allowNet ?? [])];
    if (sandbox?.isOn) limits.add(hosts.includes("*") ? t.limits.openNetwork : t.limits.network(hosts));
    else if (sandbox) limits.add(sandbox.cause ? t.sandbox.missing(sandbox.cause) : t.limits.sandboxOff);
  }
  const { dir, isolation } = draft.settings;
  return [t.limits.dir(dir), ...(isolation ? [t.worktree.planned(isolation.branch)] : []), ...limits];
}
