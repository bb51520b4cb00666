// What a session has under the present config: who does its work, under which prompt, and with which tools.
import { skillsOf } from "../../agent/skills.ts";
import { systemPrompt } from "../../agent/system-prompt.ts";
import { type Config, findAgent } from "../../config/config.ts";
import { modelsFor, outsideModelName } from "../../models/choice.ts";
import { SCRIPTED_MODEL } from "../../models/scripted.ts";
import { isWithin } from "../../tools/access.ts";
import { serversOf, toolsOf } from "../../tools/policy.ts";
import { confiningSandboxes } from "../../tools/shell/confinement.ts";
import type { ShellUser } from "../../tools/shell/shell.ts";
import type { Tool } from "../../tools/tool.ts";
import type { ScopeSettings } from "../store/scopes.ts";
import type { Session } from "../store/sessions.ts";

/** All that decides how a session works. It need not exist yet. */
export type SessionSetup = Pick<Session, "scopeId" | "agentId" | "depth" | "settings"> & { scope: ScopeSettings };

/** With a `runtime` no model is called, and `modelNames` are only what its children inherit. */
export function resolveAgent(config: Config, { agentId, depth, settings, scope }: SessionSetup) {
  const agent = findAgent(config, agentId);
  const requester = settings.requesterId ? findAgent(config, settings.requesterId) : undefined;
  const chat = depth === 0 ? scope : {};
  const named = settings.model ?? scope.model ?? chat.chatModel;
  const asked = settings.thinking ?? chat.chatThinking ?? requester?.subagents.thinking;
  const runtime = named === SCRIPTED_MODEL ? undefined : agent.runtime;
  const modelNames = modelsFor(config, { agent, requester, named, inherited: settings.inherited?.model });
  return {
    agent,
    runtime,
    modelNames,
    calledModels: runtime ? [] : modelNames,
    shownModel: runtime ? outsideModelName(runtime) : modelNames[0],
    thinking: asked ?? settings.inherited?.thinking ?? config.agents.defaults.thinkingDefault,
  };
}

export const shellUserOf = (config: Config, { scopeId, agentId, depth, settings, scope }: SessionSetup): ShellUser => ({
  agent: findAgent(config, agentId),
  isNonMain: depth > 0 || settings.chat !== undefined || settings.isScheduled === true,
  scopeId,
  env: settings.environment?.env,
  allowNet: scope.allowNet ?? [],
  mustSandbox: scope.mustSandbox ?? false,
  isScriptedDemo: scope.isScriptedDemo === true && settings.model === SCRIPTED_MODEL,
});

/** What the user has opened to it. Of the config's grants, a plan's commands get those that all who asked for them have. */
export function fileGrantsOf(user: ShellUser, scope: ScopeSettings) {
  const { allowRead, allowGit } = user.agent.sandbox;
  const others = confiningSandboxes(user);
  const isReadableToAll = (file: string) =>
    others.every((other) => other.allowRead.some((root) => isWithin(root, file)));
  return {
    allowRead: [...allowRead.filter(isReadableToAll), ...(scope.allowRead ?? [])],
    allowGit: scope.allowGit || (allowGit && others.every((other) => other.allowGit)),
  };
}

const LOOKING_TOOLS = ["read", "search_files"];

/** Those of the `registered` tools that it has. */
export function toolsFor(config: Config, registered: readonly Tool[], setup: SessionSetup) {
  const { depth, settings } = setup;
  const { forcedTool, extraTools = [], toolRestrictions } = settings;
  const given = registered.flatMap((tool) => {
    if (tool.name === forcedTool?.tool) return { ...tool, parameters: forcedTool.parameters ?? tool.parameters };
    return extraTools.includes(tool.name) ? tool : [];
  });
  if (forcedTool)
    return [...given, ...registered.filter(({ name }) => forcedTool.mayLook && LOOKING_TOOLS.includes(name))];
  const { agent, calledModels } = resolveAgent(config, setup);
  return [...toolsOf(registered, config, agent, depth, toolRestrictions, calledModels), ...given];
}

export const serversFor = (config: Config, { agentId, depth, settings }: SessionSetup) =>
  settings.forcedTool ? [] : serversOf(config, findAgent(config, agentId), depth, settings.toolRestrictions);

export async function systemPromptFor(config: Config, registered: readonly Tool[], setup: SessionSetup) {
  const { agentId, depth, settings } = setup;
  const { forcedTool, roleId } = settings;
  if (forcedTool) return { system: forcedTool.system, skills: [], warnings: [] };
  const agent = findAgent(config, agentId);
  const { skills, warnings } = await skillsOf(config, agent);
  const role = roleId ? findAgent(config, roleId) : undefined;
  const spawning = registered.filter(({ name }) => name === "sessions_spawn");
  const maySpawn = toolsFor(config, spawning, setup).length > 0;
  // The brief of `main` tells it to do the work or hand it on, and a last review may do neither.
  const omitsBrief = settings.attempt?.review === "last" && agent.id === config.main.id;
  const system = systemPrompt(config, { agent, isSubagent: depth > 0, role, skills, maySpawn, omitsBrief });
  return { system, skills, warnings };
}
