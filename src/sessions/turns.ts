// Gives a session what its agent has under the present config (models, prompt, tools, directory) and runs the loop.

import fs from "node:fs";
import path from "node:path";
import { runLoop } from "../agent/loop.ts";
import { asNote } from "../agent/marking.ts";
import { skillsOf } from "../agent/skills.ts";
import { systemPrompt } from "../agent/system-prompt.ts";
import type { Journal } from "../agent/transcript.ts";
import { prompt } from "../assets.ts";
import { type Config, findAgent } from "../config/config.ts";
import { filled } from "../config/expand.ts";
import { type Messages, messagesIn, Refusal, type Text } from "../i18n/messages.ts";
import { ensureWritable } from "../input/files.ts";
import { modelsFor } from "../models/choice.ts";
import type { Meter } from "../models/meter.ts";
import type { ModelChain, Models } from "../models/models.ts";
import { accessFor, guardedPaths } from "../tools/access.ts";
import { toolsOf } from "../tools/policy.ts";
import type { Actor, Shell, Shells } from "../tools/shell.ts";
import type { Tool } from "../tools/tool.ts";
import { capsOf } from "./budget.ts";
import type { Clock } from "./clock.ts";
import type { Run } from "./runs.ts";
import type { ScopeSettings } from "./scopes.ts";
import type { Session } from "./sessions.ts";

/** All that decides how a session works. It need not exist yet. */
export type Setting = Pick<Session, "scopeId" | "agentId" | "depth" | "settings"> & { scope: ScopeSettings };

interface TurnInput {
  /** The children that are still at work. */
  children(): Promise<Session[]>;
  run: Run;
  session: Session;
  scope: ScopeSettings;
  journal: Journal;
  signal: AbortSignal;
  clock: Clock;
  meter: Meter;
  notice(text: string): Promise<void>;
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
  return listed.length > 0 ? asNote(prompt("children-at-work", { children: listed.join("\n") })) : undefined;
}

export class Turns {
  /** A front sets this to show answers as they are written. An empty text says that none is being written. */
  onText: ((sessionKey: string, textSoFar: string) => void) | undefined;
  oversee: (turn: OpenTurn) => Promise<TurnResult> = (turn) => turn.converse();
  private guarded: { members: Config["members"]; paths: ReturnType<typeof guardedPaths> } | undefined;

  constructor(
    private readonly config: Config,
    private readonly tools: readonly Tool[],
    private readonly models: Models,
    private readonly shells: Shells,
  ) {}

  /** Refuses what would make every run in this setting fail, before one is started. Gives warnings about the rest. */
  async check(setting: Setting): Promise<Text[]> {
    const { agent, modelNames } = this.cast(setting);
    const unusable = await this.checkModels(setting, modelNames);
    await this.equip(setting);
    if (agent.sandbox.mode) await this.sandboxOf(setting);
    return unusable;
  }

  /** Refuses a session that has no model to call, or that asks for one which cannot be called. */
  async checkModel(setting: Setting): Promise<void> {
    await this.checkModels(setting, setting.settings.model ? [setting.settings.model] : this.cast(setting).modelNames);
  }

  /** Refuses if its commands need a sandbox that cannot be had. */
  async checkShell(setting: Setting, alsoBoundBy: Actor[]): Promise<void> {
    const { shellUser } = await this.equip(setting);
    if ([shellUser, ...alsoBoundBy].some(({ agent }) => agent.sandbox.mode))
      await this.shells.sandboxFor({ ...shellUser, alsoBoundBy });
  }

  async toolNamesOf(setting: Setting): Promise<string[]> {
    return (await this.equip(setting)).tools.map(({ name }) => name);
  }

  async isSandboxed(setting: Setting): Promise<boolean> {
    return "wrap" in (await this.shells.sandboxFor((await this.equip(setting)).shellUser));
  }

  /** Whether commands would run in a sandbox, and if not why. `undefined` if there would be no commands. */
  async sandboxOf(setting: Setting): Promise<{ isOn: boolean; cause?: string | undefined } | undefined> {
    const { tools, shellUser } = await this.equip(setting);
    if (!tools.some(({ name }) => name === "exec")) return undefined;
    const sandbox = await this.shells.sandboxFor(shellUser);
    return "wrap" in sandbox ? { isOn: true } : { isOn: false, cause: sandbox.cause };
  }

  /** The smallest window that is known among its models. */
  async contextWindowOf(setting: Setting): Promise<number | undefined> {
    try {
      const { agent, modelNames } = this.cast(setting);
      const { usable } = await this.models.resolve(agent, modelNames);
      return usable.flatMap(({ contextWindow }) => contextWindow ?? []).sort((a, b) => a - b)[0];
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  }

  /** When this settles, however it does, no process of the turn is left. */
  async take(input: TurnInput): Promise<TurnResult> {
    const { config } = this;
    const { session, scope, journal, signal, meter, notice, children } = input;
    const { form, place } = session.settings;
    const t = messagesIn(scope.language ?? config.language);
    const setting = { ...session, scope };
    const { agent, modelNames, thinking } = this.cast(setting);
    const { system, tools, skills, shellUser } = await this.equip(setting);
    const dir = place?.dir ?? scope.dir ?? filled(agent.workspace, config.env);
    const fullTexts = config.home.fullTextsOf(session.id);

    const enter = (alsoBoundBy: Actor[]) => {
      if (!form && !fs.existsSync(dir)) ensureWritable(dir);
      const alsoReadable = [
        fullTexts,
        ...skills.map(({ file }) => path.dirname(file)),
        place?.alsoReadable ?? [],
      ].flat();
      if (this.guarded?.members !== config.members)
        this.guarded = { members: config.members, paths: guardedPaths(config) };
      const access = accessFor(this.guarded.paths, { dir, alsoReadable, isSubagent: session.depth > 0 });
      return { access, shell: this.shells.open({ ...shellUser, alsoBoundBy }, access, (text) => notice(text(t))) };
    };
    let chain: ModelChain | undefined;
    const converse = async () => {
      chain ??= await this.models.chain(modelNames, { agent, thinking, signal, meter, t, notice });
      const { access, shell } = enter([]);
      return runLoop({
        system,
        tools,
        requiredTool: form?.tool,
        maxSteps: form?.tries ?? config.agents.defaults.maxSteps,
        chain,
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
    return this.oversee({ ...input, t, dir, converse, openShell: (alsoBoundBy) => enter(alsoBoundBy).shell });
  }

  cast({ agentId, depth, settings, scope }: Setting) {
    const { config } = this;
    const agent = findAgent(config, agentId);
    const requester = settings.requesterId ? findAgent(config, settings.requesterId) : undefined;
    const chat = depth === 0 ? scope : {};
    const named = settings.model ?? scope.model ?? chat.chatModel;
    const asked = settings.thinking ?? chat.chatThinking ?? requester?.subagents.thinking;
    return {
      agent,
      modelNames: modelsFor(config, { agent, requester, named, inherited: settings.inherited?.model }),
      thinking: asked ?? settings.inherited?.thinking ?? config.agents.defaults.thinkingDefault,
    };
  }

  private async checkModels({ agentId, scope }: Setting, names: string[]): Promise<Text[]> {
    const { usable, unusable } = await this.models.resolve(findAgent(this.config, agentId), names);
    const unpriced = capsOf(this.config, scope).maxCostUsd && usable.find((model) => !model.hasPrice());
    if (unpriced) throw new Refusal((t) => t.caps.noPrice(unpriced.name));
    return unusable;
  }

  private async equip({ scopeId, agentId, depth, settings, scope }: Setting) {
    const { config } = this;
    const { form, extraTools = [], roleId } = settings;
    const [agent, isSubagent] = [findAgent(config, agentId), depth > 0];
    const skills = form ? [] : await skillsOf(config, agent);
    const role = roleId ? findAgent(config, roleId) : undefined;
    const given = this.tools.filter(({ name }) => name === form?.tool || extraTools.includes(name));
    const tools = form ? given : [...toolsOf(this.tools, config, agent, depth, settings.narrowing), ...given];
    const maySpawn = tools.some(({ name }) => name === "sessions_spawn");
    return {
      skills,
      system: form?.system ?? systemPrompt(config, { agent, isSubagent, role, skills, maySpawn }),
      tools,
      shellUser: {
        agent,
        isNonMain: isSubagent || settings.chat !== undefined || settings.isScheduled === true,
        scopeId,
        env: settings.place?.env,
        allowNet: scope.allowNet ?? [],
        mustSandbox: scope.mustSandbox ?? false,
      },
    };
  }
}
