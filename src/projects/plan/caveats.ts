import type { Config } from "../../config/config.ts";
import type { Messages } from "../../i18n/messages.ts";
import type { AgentChecks } from "../../sessions/setup/agent-checks.ts";
import type { Confinement } from "../../tools/shell/confinement.ts";
import { attemptSetups, commandSetups } from "../attempts/start.ts";
import type { Draft } from "../launch.ts";
import { lacksSearch } from "./search.ts";

function confinementText(confinement: Confinement, hosts: string[], t: Messages): string {
  switch (confinement.type) {
    case "sandbox":
      return hosts.includes("*") ? t.limits.openNetwork : t.limits.network(hosts);
    case "off":
      return t.limits.sandboxOff;
    case "consented":
      return t.sandbox.consented;
    default:
      return t.sandbox[confinement.type](confinement.cause);
  }
}

/** Where a project would work and what its team could not do, for the person who is to say yes. */
export async function planCaveats(config: Config, agents: AgentChecks, draft: Draft, t: Messages): Promise<string[]> {
  const limits = new Set<string>(lacksSearch(config, draft, draft.plan.tasks) ? [t.limits.noSearch] : []);
  const { plan } = draft;
  const atWork = [...attemptSetups(config, draft, plan.tasks), ...commandSetups(config, draft, plan.tasks)];
  for (const setup of atWork) {
    const confinement = await agents.confinementOf(setup);
    const hosts = [...(draft.settings.allowNet ?? []), ...(config.members.get(setup.agentId)?.sandbox.allowNet ?? [])];
    if (confinement) limits.add(confinementText(confinement, hosts, t));
  }
  const { dir, isolation } = draft.settings;
  return [t.limits.dir(dir), ...(isolation ? [t.worktree.planned(isolation.branch)] : []), ...limits];
}
