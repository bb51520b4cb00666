// The built-in team, merged with the config's entries.
import { ownValue } from "../input/data.ts";
import type { Home } from "./home.ts";
import { outsideRuntime, type Runtime } from "./peers-schema.ts";
import type { AgentEntry, ModelChoice, Profile, Settings, Thinking, ToolRules } from "./schema.ts";

export interface Agent {
  id: string;
  name: string;
  emoji: string;
  /** The agent's purpose, in one line. The planner chooses agents by it. */
  theme: string;
  workspace: string;
  agentDir: string;
  model: ModelChoice | undefined;
  /** The stronger model for its tasks, once they have failed a check. */
  escalateTo: string | undefined;
  tools: ToolRules & { profile: Profile };
  /** Without a list, it has every skill in its workspace and in the home. */
  skills: string[] | undefined;
  subagents: {
    allowAgents: string[];
    model: ModelChoice | undefined;
    thinking: Thinking | undefined;
    prefersDelegating: boolean;
  };
  sandbox: { mode: AgentEntry["sandbox"]["mode"]; allowNet: string[]; allowRead: string[]; allowGit: boolean };
  /** The outside agent that does its work, in place of a model. */
  runtime: Runtime | undefined;
}

type Bilingual = [english: string, chinese: string];

function member(name: Bilingual, emoji: string, profile: Profile, theme: Bilingual) {
  return { name, emoji, profile, theme };
}

const BUILT_IN = {
  main: member(["Dispatcher", "调度台"], "🎯", "full", ["plans, delegates, does general work", "计划、分派和一般事务"]),
  coder: member(["Flash", "闪电"], "⚡️", "coding", ["writes code", "编写代码"]),
  product: member(["Nova", "诺娃"], "🧭", "full", ["requirements and structure", "需求与结构"]),
  tester: member(["Atlas", "亚特拉斯"], "🔍", "coding", ["tests and verifies", "测试与验证"]),
  research: member(["Luna", "露娜"], "🔭", "full", ["finds and weighs sources", "查找并甄别资料"]),
  trader: member(["Titan", "泰坦"], "📈", "full", ["investment analysis; places no orders", "投资分析，不下单"]),
  writer: member(["Lyra", "莱拉"], "✒️", "full", ["articles and docs", "文章与文档"]),
  shield: member(["Shield", "盾卫"], "🛡️", "full", ["security review", "安全审查"]),
};

export function agentOf(id: string, settings: Settings, home: Home): Agent {
  const { defaults, list, entries } = settings.agents;
  const inLanguage = (texts?: Bilingual) => texts?.[settings.language === "zh" ? 1 : 0];
  const builtIn = ownValue(BUILT_IN, id);
  const entry = list.find((listed) => listed.id === id) ?? ownValue(entries, id);
  const teamEntry = (id === "main" && settings.team.main) || ownValue(settings.team.agents, id);
  const teamName =
    (settings.language === "zh" ? teamEntry?.displayNameCN : teamEntry?.displayNameEN) ?? teamEntry?.displayName;
  const profile = entry?.tools.profile ?? teamEntry?.toolsProfile ?? settings.tools.profile ?? builtIn?.profile;
  return {
    id,
    name: entry?.identity.name ?? entry?.name ?? teamName ?? inLanguage(builtIn?.name) ?? id,
    emoji: entry?.identity.emoji ?? teamEntry?.emoji ?? builtIn?.emoji ?? "🤖",
    theme: entry?.identity.theme ?? teamEntry?.theme ?? inLanguage(builtIn?.theme) ?? "",
    workspace: entry?.workspace ? home.expand(entry.workspace) : home.workspaceOf(id),
    agentDir: entry?.agentDir ? home.expand(entry.agentDir) : home.agentDirOf(id),
    model: entry?.model ?? teamEntry?.model,
    escalateTo: entry?.escalateTo ?? defaults.subagents.escalateTo,
    tools: { ...entry?.tools, profile: profile ?? "coding" },
    skills: entry?.skills,
    subagents: {
      allowAgents: entry?.subagents.allowAgents ?? defaults.subagents.allowAgents ?? [id === "main" ? "*" : id],
      model: entry?.subagents.model ?? defaults.subagents.model,
      thinking: entry?.subagents.thinking ?? defaults.subagents.thinking,
      prefersDelegating: (entry?.subagents.delegationMode ?? defaults.subagents.delegationMode) === "prefer",
    },
    sandbox: {
      mode: entry?.sandbox.mode ?? defaults.sandbox.mode,
      allowNet: entry?.sandbox.network.allow ?? defaults.sandbox.network.allow ?? [],
      allowRead: (entry?.sandbox.allowRead ?? defaults.sandbox.allowRead ?? []).map((typed) => home.expand(typed)),
      allowGit: entry?.sandbox.allowGit ?? defaults.sandbox.allowGit ?? false,
    },
    runtime: outsideRuntime(entry?.runtime ?? defaults.runtime),
  };
}

export function teamOf(settings: Settings, home: Home): ReadonlyMap<string, Agent> {
  const { list, entries } = settings.agents;
  const configured = [...list.map(({ id }) => id), ...Object.keys({ ...entries, ...settings.team.agents })];
  return new Map([...Object.keys(BUILT_IN), ...configured].map((id) => [id, agentOf(id, settings, home)]));
}

export function defaultAgentIdOf({ agents }: Settings): string {
  const entries = [...agents.list, ...Object.entries(agents.entries).map(([id, entry]) => ({ ...entry, id }))];
  return entries.find((entry) => entry.default)?.id ?? "main";
}

/** Whether delegating to this agent would escape the sandbox. An outside agent escapes only an explicit sandbox. */
export const escapesSandbox = (requester: Agent, { sandbox, runtime }: Agent): boolean =>
  sandbox.mode === "off" || (runtime !== undefined && requester.sandbox.mode !== undefined);

export const maySpawn = (requester: Agent, agentId: string): boolean =>
  requester.subagents.allowAgents.some((allowed) => allowed === "*" || allowed === agentId);
