// Which models a run may use, in order.
import which from "which";
import type { Config } from "../config/config.ts";
import { KNOWN_RUNTIMES } from "../config/known-runtimes.ts";
import { type Runtime, runtimeName } from "../config/peers-schema.ts";
import type { ModelChoice } from "../config/schema.ts";
import type { Agent } from "../config/team.ts";
import { UserError } from "../i18n/messages.ts";
import { providerOf } from "./endpoint.ts";
import { builtInProviders } from "./providers.ts";

const OUTSIDE_PREFIX = "acp/";

export const outsideModelName = (runtime: Runtime): string => OUTSIDE_PREFIX + runtimeName(runtime);

/** One model of each provider that has a key, or is the user's own server. */
export function offeredModels(config: Config): string[] {
  const ids = new Set([...Object.keys(config.models.providers), ...builtInProviders(config.env).keys()]);
  return [...ids].flatMap((id) => {
    const { apiKey, settings, builtIn, needsKey, hasCustomUrl } = providerOf(config, id);
    const modelId = settings?.models[0]?.id ?? builtIn?.defaultModel;
    const isReady = apiKey ? !apiKey.includes("${") : hasCustomUrl && !needsKey;
    return modelId && isReady ? [`${id}/${modelId}`] : [];
  });
}

export const defaultModel = (config: Config): string | undefined =>
  config.agents.defaults.model?.primary ?? (config.env.MUSTER_MODEL || offeredModels(config)[0]);

export interface Asking {
  agent: Agent;
  /** A model that a person or a plan named. */
  named?: string | undefined;
  /** The parent agent, for a sub-agent. */
  requester?: Agent | undefined;
  /** What the requester's session was running on. */
  inherited?: ModelChoice | undefined;
}

/** The first model that is set, then the fallbacks that came with it or else the default ones. Empty if none is set. */
export function modelsFor(config: Config, { agent, named, requester, inherited }: Asking): string[] {
  const own = agent.id === requester?.id ? undefined : agent.model;
  const fromRequester = [requester?.subagents.model, inherited ?? requester?.model];
  const choices: (ModelChoice | undefined)[] = [{ primary: named }, own, ...fromRequester];
  const first = choices.findIndex((choice) => choice?.primary);
  const primary = choices[first]?.primary ?? defaultModel(config);
  const fallbacks = choices.slice(0, first < 0 ? undefined : first + 1).find((choice) => choice?.fallbacks)?.fallbacks;
  return primary ? [...new Set([primary, ...(fallbacks ?? config.agents.defaults.model?.fallbacks ?? [])])] : [];
}

export function noModel(config: Config): UserError {
  const isInstalled = (name: string) => which.sync(name, { path: config.env.PATH ?? "", nothrow: true });
  const found = [...KNOWN_RUNTIMES.keys()].filter(isInstalled);
  return new UserError((t) => t.model.none(config.home.envFile, config.home.configFile, found));
}

export function teamSummary(config: Config) {
  return [...config.members.values()].map((member) => {
    const { id, name, emoji, theme, workspace, tools, runtime } = member;
    const [model = null, ...fallbacks] = runtime ? [outsideModelName(runtime)] : modelsFor(config, { agent: member });
    const isDefault = id === config.defaultAgentId;
    return { id, name, emoji, theme, model, fallbacks, profile: tools.profile, workspace, default: isDefault };
  });
}
