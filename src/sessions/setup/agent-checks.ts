// What a session's agent could do under the present config, asked before any turn is paid for.

import { findAgent } from "../../config/config.ts";
import type { Runtime } from "../../config/peers-schema.ts";
import { runtimeName } from "../../config/peers-schema.ts";
import type { Deps } from "../../deps.ts";
import type { LocalizedText } from "../../i18n/messages.ts";
import { messagesIn, UserError } from "../../i18n/messages.ts";
import { localZone } from "../../input/time-zone.ts";
import { ping } from "../../models/probe.ts";
import { launchOf } from "../../tools/peer.ts";
import type { Actor, Confinement } from "../../tools/shell/confinement.ts";
import { runsCommands } from "../../tools/shell/exec.ts";
import type { SessionSetup } from "./agent-setup.ts";
import { resolveAgent, serversFor, shellUserOf, systemPromptFor, toolsFor } from "./agent-setup.ts";
import { capsOf, needsPrices } from "./caps.ts";

export class AgentChecks {
  constructor(private readonly deps: Deps<"config" | "tools" | "models" | "outages" | "shells" | "servers">) {}

  /** Refuses what would make every run in this setting fail, before one is started. Returns warnings about the rest. */
  async check(setup: SessionSetup): Promise<LocalizedText[]> {
    const config = this.deps.config();
    const { modelNames, runtime } = resolveAgent(config, setup);
    const warnings = runtime ? this.checkOutside(setup, runtime) : await this.checkModels(setup, modelNames);
    warnings.push(...(await systemPromptFor(config, this.deps.tools(), setup)).warnings);
    if (process.env.TZ) localZone();
    // A person who has to be asked is asked now, before any work is shown.
    await (setup.settings.forcedTool ? this.teamMayRunCommands(setup) : this.confinementOf(setup));
    return warnings;
  }

  /** Refuses a session that has no model to call, or that asks for one which cannot be called. */
  async checkModel(setup: SessionSetup): Promise<LocalizedText[]> {
    const { modelNames, runtime } = resolveAgent(this.deps.config(), setup);
    if (runtime) return this.checkOutside(setup, runtime);
    return this.checkModels(setup, setup.settings.model ? [setup.settings.model] : modelNames);
  }

  /** How a plan's commands would run in this setting. Refuses if the config insists on a sandbox that cannot be had. */
  private planConfinementOf(setup: SessionSetup, alsoBoundBy: Actor[]): Promise<Confinement> {
    return this.deps.shells.confinementOf({ ...shellUserOf(this.deps.config(), setup), alsoBoundBy });
  }

  /** Refuses if a plan's commands could not run on this machine. */
  async checkShell(setup: SessionSetup, alsoBoundBy: Actor[]): Promise<void> {
    const confinement = await this.planConfinementOf(setup, alsoBoundBy);
    if (confinement.type === "withheld") throw new UserError((t) => t.sandbox.planHasCommands(confinement.cause));
  }

  /** Whether there is a sandbox, or the consent to do without, for each of these agents: by default, all of the team. */
  async teamMayRunCommands(setup: SessionSetup, agentIds?: string[]): Promise<boolean> {
    return (await this.teamConfinement(setup, agentIds)) !== "withheld";
  }

  async teamConfinement(
    setup: SessionSetup,
    agentIds = [...this.deps.config().members.keys()],
  ): Promise<Confinement["type"]> {
    const team = agentIds.map((id) => ({ agent: findAgent(this.deps.config(), id), isNonMain: true }));
    try {
      return (await this.planConfinementOf(setup, team)).type;
    } catch (error) {
      if (error instanceof UserError) return "withheld";
      throw error;
    }
  }

  async toolNamesOf(setup: SessionSetup): Promise<string[]> {
    const { tools } = await this.deps.servers.offer(serversFor(this.deps.config(), setup));
    const isWithheld = (await this.confinementOf(setup))?.type === "withheld";
    const allowed = toolsFor(this.deps.config(), [...this.deps.tools(), ...tools], setup);
    return allowed.filter((tool) => !(isWithheld && runsCommands(tool))).map(({ name }) => name);
  }

  /** Whether none of its commands can run unconfined. That also holds where none can run at all. */
  async isSandboxed(setup: SessionSetup): Promise<boolean> {
    const config = this.deps.config();
    if (resolveAgent(config, setup).runtime) return false;
    const { type } = await this.deps.shells.confinementOf(shellUserOf(config, setup));
    return type === "sandbox" || type === "withheld";
  }

  /** How its agent's commands would run. `undefined` if its policy allows none, or an outside agent runs them itself. */
  async confinementOf(setup: SessionSetup): Promise<Confinement | undefined> {
    const config = this.deps.config();
    const mayExec = toolsFor(config, this.deps.tools().filter(runsCommands), setup).some(({ name }) => name === "exec");
    if (!mayExec || resolveAgent(config, setup).runtime) return undefined;
    return this.deps.shells.confinementOf(shellUserOf(config, setup));
  }

  /** The smallest window that is known among its models. */
  async contextWindowOf(setup: SessionSetup): Promise<number | undefined> {
    try {
      const { agent, modelNames, runtime } = resolveAgent(this.deps.config(), setup);
      const { usable } = runtime ? { usable: [] } : await this.deps.models.resolve(agent, modelNames);
      return usable.flatMap(({ contextWindow }) => contextWindow ?? []).sort((a, b) => a - b)[0];
    } catch (error) {
      if (error instanceof UserError) return undefined;
      throw error;
    }
  }

  /** Whether one of its models answers a tiny call now. `undefined` for an outside agent, which has no such call. */
  async hasLiveModel(setup: SessionSetup, signal: AbortSignal): Promise<boolean | undefined> {
    const { agent, modelNames, runtime } = resolveAgent(this.deps.config(), setup);
    if (runtime) return undefined;
    for (const model of (await this.deps.models.resolve(agent, modelNames)).usable) {
      const isBackingOff = ((await this.deps.outages.of(model))?.nextTryAt ?? 0) > Date.now();
      if (isBackingOff) continue;
      const reply = await ping(model, { t: messagesIn(this.deps.config().language), signal });
      if ("role" in reply) return true;
      const isDown =
        reply.kind === "unreachable" ? await this.deps.outages.wasEverReached(model) : reply.kind === "transient";
      if (isDown) await this.deps.outages.recordFailure(model, reply, true);
    }
    return false;
  }

  /** A program that is missing is only a warning: it fails each attempt, and the plan may have a way around that. */
  checkOutside(setup: SessionSetup, runtime: Runtime): LocalizedText[] {
    const { agent, isNonMain, mustSandbox } = shellUserOf(this.deps.config(), setup);
    const [{ mode }, name] = [agent.sandbox, runtimeName(runtime)];
    if (mustSandbox || mode === "all" || (mode === "non-main" && isNonMain))
      throw new UserError((t) => (mustSandbox ? t.outside.fromSandbox : t.outside.unconfined)(agent.id, name));
    const limits: LocalizedText = (t) => t.outside.limits(name);
    try {
      launchOf(this.deps.config(), runtime, "");
      return [limits];
    } catch (error) {
      if (error instanceof UserError) return [limits, error.text];
      throw error;
    }
  }

  private async checkModels({ agentId, scope }: SessionSetup, names: string[]): Promise<LocalizedText[]> {
    const { usable, unusable } = await this.deps.models.resolve(findAgent(this.deps.config(), agentId), names);
    const unpriced = needsPrices(capsOf(this.deps.config(), scope), scope) && usable.find((model) => !model.hasPrice());
    if (unpriced) throw new UserError((t) => t.caps.noPrice(unpriced.name));
    return unusable;
  }
}
