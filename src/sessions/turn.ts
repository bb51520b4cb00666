// Gives a session what its agent has under the present config (models, prompt, tools, directory) and runs the loop.

import fs from "node:fs";
import path from "node:path";
import { asModel } from "../acp/as-model.ts";
import { runLoop } from "../agent/loop.ts";
import { asNote } from "../agent/marking.ts";
import type { Journal } from "../agent/transcript.ts";
import { prompt } from "../assets.ts";
import { type Config, findAgent } from "../config/config.ts";
import { filled } from "../config/expand.ts";
import { type Runtime, runtimeName } from "../config/peers-schema.ts";
import { allOf, type LocalizedText, type Messages, messagesIn, UserError } from "../i18n/messages.ts";
import { ensureWritable } from "../input/files.ts";
import { type Caller, FallbackChain, type ModelChain, ModelsUnavailable } from "../models/chain.ts";
import { outsideModelName } from "../models/choice.ts";
import type { Model } from "../models/model.ts";
import type { Models } from "../models/models.ts";
import type { Outages } from "../models/outages.ts";
import { ping } from "../models/probe.ts";
import { capsOf } from "../runtime/budget.ts";
import type { Deadline } from "../runtime/deadline.ts";
import { type Access, accessFor, guardedPaths } from "../tools/access.ts";
import type { McpServers, Offer } from "../tools/mcp/servers.ts";
import { launchOf } from "../tools/peer.ts";
import type { Actor, Shell, Shells } from "../tools/shell.ts";
import type { Tool } from "../tools/tool.ts";
import { unlessAborted } from "../tools/unless-aborted.ts";
import { briefFor, resolveAgent, type SessionSetup, serversFor, shellUserOf, toolsFor } from "./agent-setup.ts";
import type { Run } from "./store/runs.ts";
import type { ScopeSettings } from "./store/scopes.ts";
import type { Session } from "./store/sessions.ts";
import { type TurnObserver, UNOBSERVED } from "./turn-observer.ts";

export interface TurnInput extends Pick<Caller, "signal" | "meter" | "notice" | "showWait" | "bookFailure"> {
  /** The children that are still at work. */
  children(): Promise<Session[]>;
  run: Run;
  session: Session;
  scope: ScopeSettings;
  journal: Journal;
  clock: Deadline;
}

export type TurnResult = Awaited<ReturnType<typeof runLoop>>;

/** A turn, for a module that has more to do in it than let the model talk. */
export interface OpenTurn extends TurnInput {
  t: Messages;
  dir: string;
  /** Runs the loop from where the transcript stands. */
  converse(): Promise<TurnResult>;
  /** A shell such as the agent's own, which the caller has to close. */
  openShell(alsoBoundBy: Actor[]): Shell;
}

function reminderOf(children: Session[]): string | undefined {
  const listed = children.map(({ key, settings }) => `- ${JSON.stringify(settings.label)} (${key})`);
  return listed.length > 0 ? asNote(prompt("agent/children-at-work", { children: listed.join("\n") })) : undefined;
}

export class Turns {
  /** A front sets this to show answers as they are written. An empty text says that none is being written. */
  onText: ((sessionKey: string, textSoFar: string) => void) | undefined;
  oversee: (turn: OpenTurn) => Promise<TurnResult> = (turn) => turn.converse();
  observe: (input: TurnInput, take: (observer: TurnObserver) => Promise<TurnResult>) => Promise<TurnResult> = (
    _,
    take,
  ) => take(UNOBSERVED);
  private guarded: { members: Config["members"]; paths: ReturnType<typeof guardedPaths> } | undefined;

  constructor(
    private readonly config: Config,
    private readonly tools: readonly Tool[],
    private readonly models: Models,
    private readonly outages: Outages,
    private readonly shells: Shells,
    private readonly servers: McpServers,
  ) {}

  /** Refuses what would make every run in this setting fail, before one is started. Gives warnings about the rest. */
  async check(setting: SessionSetup): Promise<LocalizedText[]> {
    const { config } = this;
    const { agent, modelNames, runtime } = resolveAgent(config, setting);
    const warnings = runtime ? this.checkOutside(setting, runtime) : await this.checkModels(setting, modelNames);
    await briefFor(config, this.tools, setting);
    if (agent.sandbox.mode) await this.sandboxOf(setting);
    return warnings;
  }

  /** Refuses a session that has no model to call, or that asks for one which cannot be called. */
  async checkModel(setting: SessionSetup): Promise<LocalizedText[]> {
    const { modelNames, runtime } = resolveAgent(this.config, setting);
    if (runtime) return this.checkOutside(setting, runtime);
    return this.checkModels(setting, setting.settings.model ? [setting.settings.model] : modelNames);
  }

  /** Refuses if its commands need a sandbox that cannot be had. */
  async checkShell(setting: SessionSetup, alsoBoundBy: Actor[]): Promise<void> {
    const shellUser = shellUserOf(this.config, setting);
    if ([shellUser, ...alsoBoundBy].some(({ agent }) => agent.sandbox.mode))
      await this.shells.sandboxFor({ ...shellUser, alsoBoundBy });
  }

  async toolNamesOf(setting: SessionSetup): Promise<string[]> {
    const { tools } = await this.servers.offer(serversFor(this.config, setting));
    return toolsFor(this.config, [...this.tools, ...tools], setting).map(({ name }) => name);
  }

  async isSandboxed(setting: SessionSetup): Promise<boolean> {
    const { config } = this;
    return (
      !resolveAgent(config, setting).runtime && "wrap" in (await this.shells.sandboxFor(shellUserOf(config, setting)))
    );
  }

  /** Whether its agent's commands would run in a sandbox, and if not why. `undefined` if Muster would run none. */
  async sandboxOf(setting: SessionSetup): Promise<{ isOn: boolean; cause?: string | undefined } | undefined> {
    const { config } = this;
    const mayExec = toolsFor(config, this.tools, setting).some(({ name }) => name === "exec");
    if (!mayExec || resolveAgent(config, setting).runtime) return undefined;
    const sandbox = await this.shells.sandboxFor(shellUserOf(config, setting));
    return "wrap" in sandbox ? { isOn: true } : { isOn: false, cause: sandbox.cause };
  }

  /** The smallest window that is known among its models. */
  async contextWindowOf(setting: SessionSetup): Promise<number | undefined> {
    try {
      const { agent, modelNames, runtime } = resolveAgent(this.config, setting);
      const { usable } = runtime ? { usable: [] } : await this.models.resolve(agent, modelNames);
      return usable.flatMap(({ contextWindow }) => contextWindow ?? []).sort((a, b) => a - b)[0];
    } catch (error) {
      if (error instanceof UserError) return undefined;
      throw error;
    }
  }

  /** Whether one of its models answers a tiny call now. `undefined` for an outside agent, which has no such call. */
  async hasLiveModel(setting: SessionSetup, signal: AbortSignal): Promise<boolean | undefined> {
    const { agent, modelNames, runtime } = resolveAgent(this.config, setting);
    if (runtime) return undefined;
    for (const model of (await this.models.resolve(agent, modelNames)).usable) {
      const isResting = ((await this.outages.of(model))?.nextTryAt ?? 0) > Date.now();
      if (isResting) continue;
      const reply = await ping(model, { t: messagesIn(this.config.language), signal });
      if ("role" in reply) return true;
      const isDown =
        reply.kind === "unreachable" ? await this.outages.wasEverReached(model) : reply.kind === "transient";
      if (isDown) await this.outages.recordFailure(model, reply, true);
    }
    return false;
  }

  /** When this settles, however it does, no process of the turn is left. */
  take(input: TurnInput): Promise<TurnResult> {
    return this.observe(input, (observer) => this.takeUnder(observer, input));
  }

  private async takeUnder(observer: TurnObserver, input: TurnInput): Promise<TurnResult> {
    const { config } = this;
    const { session, scope, journal, signal, notice, children } = input;
    const { form, place } = session.settings;
    const t = messagesIn(scope.language ?? config.language);
    const setting = { ...session, scope };
    const { agent, runtime, shownModel = "" } = resolveAgent(config, setting);
    const registered = [...this.tools];
    const { system, skills } = await briefFor(config, registered, setting);
    const dir = place?.dir ?? scope.dir ?? filled(agent.workspace, config.env);
    const fullTexts = config.home.fullTextsOf(session.id);

    const enter = (alsoBoundBy: Actor[]) => {
      if ((!form || runtime) && !fs.existsSync(dir)) ensureWritable(dir);
      const alsoReadable = [
        fullTexts,
        ...skills.map(({ file }) => path.dirname(file)),
        place?.alsoReadable ?? [],
      ].flat();
      if (this.guarded?.members !== config.members)
        this.guarded = { members: config.members, paths: guardedPaths(config) };
      const access = accessFor(this.guarded.paths, { dir, alsoReadable, isSubagent: session.depth > 0 });
      const user = { ...shellUserOf(config, setting), alsoBoundBy };
      return { access, shell: this.shells.open(user, access, (text) => notice(text(t))) };
    };
    let [offer, models]: [Offer?, Awaited<ReturnType<Turns["chainFor"]>>?] = [];
    const converse = async () => {
      offer ??= await this.offerFor(input, t);
      const tools = toolsFor(config, [...registered, ...offer.tools], setting).map(observer.tool);
      const { access, shell } = enter([]);
      models ??= await this.chainFor(input, { tools, access, t, observer });
      return runLoop({
        system,
        tools,
        absent: offer.absent,
        requiredTool: form?.tool,
        maxSteps: form?.tries ?? config.agents.defaults.maxSteps,
        chain: observer.chain(models.chain, shownModel),
        journal,
        context: { config, sessionKey: session.key, access, shell, fetch: this.models.fetch, signal },
        fullTexts,
        reminder: async () => reminderOf(await children()),
        onText: this.onText && ((text) => this.onText?.(session.key, text)),
        t,
      }).finally(() => {
        this.onText?.(session.key, "");
        return shell.close();
      });
    };
    const openShell = (alsoBoundBy: Actor[]) => enter(alsoBoundBy).shell;
    return this.oversee({ ...input, t, dir, converse, openShell }).finally(() => models?.close?.());
  }

  private async offerFor({ session, scope, clock, signal, notice }: TurnInput, t: Messages): Promise<Offer> {
    const wanted = serversFor(this.config, { ...session, scope });
    if (wanted.length === 0) return { tools: [], absent: [] };
    const offer = await clock.stoppedWhile(() => unlessAborted(this.servers.offer(wanted), signal));
    for (const { why, toldScopeIds } of offer.absent) {
      if (toldScopeIds.has(session.scopeId)) continue;
      toldScopeIds.add(session.scopeId);
      await notice(`${why(t)}\n${t.mcp.goesOnWithout}`);
    }
    return offer;
  }

  private async chainFor(
    input: TurnInput,
    { observer, ...given }: { tools: Tool[]; access: Access; t: Messages; observer: TurnObserver },
  ): Promise<{ chain: ModelChain; close?(): Promise<void> }> {
    const { config } = this;
    const { session, scope } = input;
    const { t } = given;
    const { agent, modelNames, thinking, runtime } = resolveAgent(config, { ...session, scope });
    const chainOf = (models: Model[], misconfigured: string[] = []) => {
      const limits = {
        outageMs: config.models.outageMinutes * 60_000,
        contextTokens: config.agents.defaults.contextTokens,
      };
      const caller = { ...input, thinking, t, cacheKey: session.id };
      return new FallbackChain({ models, misconfigured, ...limits }, this.outages, caller);
    };
    if (!runtime) {
      const { usable, unusable } = await this.models.resolve(agent, modelNames).catch((error) => {
        throw error instanceof UserError ? new ModelsUnavailable("unusable", error.text(t)) : error;
      });
      return { chain: chainOf(usable, allOf(unusable, t)) };
    }
    this.checkOutside({ ...session, scope }, runtime);
    const { form, place } = session.settings;
    const { OutsideAgent } = await import("../acp/outside-agent.ts");
    const fullTexts = config.home.fullTextsOf(session.id);
    const rest = { config, runtime, env: place?.env, requiredTool: form?.tool, fullTexts, onOwnCall: observer.ownCall };
    const outside = new OutsideAgent({ ...input, ...given, ...rest });
    return { chain: chainOf([asModel(outside, outsideModelName(runtime))]), close: () => outside.close() };
  }

  /** A program that is missing is only a warning: it fails each attempt, and the plan may have a way around that. */
  private checkOutside(setting: SessionSetup, runtime: Runtime): LocalizedText[] {
    const { agent, isNonMain, mustSandbox } = shellUserOf(this.config, setting);
    const [{ mode }, name] = [agent.sandbox, runtimeName(runtime)];
    if (mustSandbox || mode === "all" || (mode === "non-main" && isNonMain))
      throw new UserError((t) => (mustSandbox ? t.outside.fromSandbox : t.outside.unconfined)(agent.id, name));
    const limits: LocalizedText = (t) => t.outside.limits(name);
    try {
      launchOf(this.config, runtime, "");
      return [limits];
    } catch (error) {
      if (error instanceof UserError) return [limits, error.text];
      throw error;
    }
  }

  private async checkModels({ agentId, scope }: SessionSetup, names: string[]): Promise<LocalizedText[]> {
    const { usable, unusable } = await this.models.resolve(findAgent(this.config, agentId), names);
    const unpriced = capsOf(this.config, scope).maxCostUsd && usable.find((model) => !model.hasPrice());
    if (unpriced) throw new UserError((t) => t.caps.noPrice(unpriced.name));
    return unusable;
  }
}
