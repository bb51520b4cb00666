// `verify`, `run` and `setup` are commands that no agent types. They may do only what the task's agent and all who
// submitted the plan could do with `exec`, so a plan is no way around a policy.
import { type Config, findAgent } from "../../config/config.ts";
import { UserError } from "../../i18n/messages.ts";
import type { SessionSetup } from "../../sessions/setup/agent-setup.ts";
import type { ScopeSettings } from "../../sessions/store/scopes.ts";
import { toolsOf } from "../../tools/policy.ts";
import type { Actor } from "../../tools/shell/confinement.ts";
import { exec } from "../../tools/shell/exec.ts";

/** Returns the actors whose sandboxes bind a task's commands. Throws if one of them lacks `exec`. */
export function permittedActors(config: Config, { agentId, settings, scope }: SessionSetup): Actor[] {
  const actorOf = (depth: number) => (id: string) => ({ agent: findAgent(config, id), depth, isNonMain: depth > 0 });
  const performers = [agentId, settings.roleId ?? agentId].map(actorOf(1));
  const actors = [...performers, ...(scope.submitterIds ?? []).map(actorOf(0))];
  const denied = actors.find(({ agent, depth }) => toolsOf([exec], config, agent, depth).length === 0);
  if (denied) throw new UserError((t) => t.checks.mayNotExec(denied.agent.id));
  return actors;
}

/** The planner runs as `main`, so a plan that it wrote or changed is also bound by `main`'s policy. */
export const plannedByMain = <Settings extends ScopeSettings>(settings: Settings): Settings => ({
  ...settings,
  submitterIds: [...new Set([...(settings.submitterIds ?? []), "main"])],
});
