// From a model's name to all that a call to it needs.
import type { Config } from "../config/config.ts";
import { filled } from "../config/expand.ts";
import type { Api } from "../config/schema.ts";
import type { Agent } from "../config/team.ts";
import { Refusal } from "../i18n/messages.ts";
import { likelyMeant } from "../input/parse.ts";
import { type Rates, ratesOf } from "./prices.ts";
import { builtInProviders, type Provider } from "./providers.ts";

export interface Endpoint extends Rates {
  /** `provider/model`. */
  name: string;
  providerId: string;
  modelId: string;
  api: Api;
  baseUrl: string;
  apiKey: string | undefined;
  headers: Record<string, string>;
  silenceMs: number;
  maxOutputTokens: number;
}

const DEFAULT_OUTPUT_TOKENS = 8192;
const DEFAULT_SILENCE_SECONDS = 120;

/** `provider/model` for a name that may be an alias or lack its provider. */
function fullName(config: Config, typed: string): string {
  const name = filled(typed, config.env);
  const aliased = Object.entries(config.agents.defaults.models).find(
    ([, { alias }]) => alias?.toLowerCase() === name.toLowerCase(),
  );
  if (aliased || name.includes("/")) return aliased?.[0] ?? name;
  const [providerId] =
    Object.entries(config.models.providers).find(([, { models }]) => models.some(({ id }) => id === name)) ??
    [...builtInProviders(config.env)].find(([, { modelIds }]) => modelIds?.test(name)) ??
    [];
  if (!providerId) throw new Refusal((t) => t.model.unknown);
  return `${providerId}/${name}`;
}

/** A provider as it is built in, with what the config and the environment say laid over it. */
export function providerOf(config: Config, id: string) {
  const configured = new Map(Object.entries(config.models.providers));
  const builtInId = id === "openai-codex" ? "openai" : id;
  const builtIn: Provider | undefined = builtInProviders(config.env).get(builtInId);
  const settings = configured.get(id) ?? configured.get(builtInId);
  const baseUrl = settings?.baseUrl ?? (builtInId === "openai" ? config.env.OPENAI_BASE_URL : undefined);
  const isElsewhere = baseUrl !== undefined && !baseUrl.startsWith(URL.parse(builtIn?.baseUrl ?? "")?.origin ?? "\0");
  const usualApi = isElsewhere && builtInId === "openai" ? undefined : builtIn?.api;
  return {
    ids: [id, builtInId],
    builtIn,
    settings,
    api: settings?.api ?? usualApi ?? "openai-completions",
    baseUrl: baseUrl ?? builtIn?.baseUrl,
    apiKey: settings?.apiKey ?? builtIn?.keyVariables.map((name) => config.env[name]).find(Boolean),
    /** A server of the user's own may need no key, and the list's prices are not its prices. */
    isElsewhere,
  };
}

/** Refuses a model that cannot be called as things are, and says what would mend that. */
export async function endpointOf(config: Config, agent: Agent, typedName: string): Promise<Endpoint> {
  const [typedProvider = "", ...rest] = fullName(config, typedName).split("/");
  const [providerId, modelId] = [typedProvider.toLowerCase(), rest.join("/")];
  const name = `${providerId}/${modelId}`;
  const { ids, builtIn, settings, api, isElsewhere, ...provider } = providerOf(config, providerId);
  if (!modelId) throw new Refusal((t) => t.model.unknown);
  if (!builtIn && !settings) {
    const known = [...Object.keys(config.models.providers), ...builtInProviders(config.env).keys()];
    throw new Refusal((t) => t.model.unknownProvider(providerId, likelyMeant(providerId, known), known));
  }

  const baseUrl = filled(provider.baseUrl ?? "", config.env).replace(/\/+$/, "");
  if (!/^https?:$/.test(URL.parse(baseUrl)?.protocol ?? "")) throw new Refusal((t) => t.model.badUrl(providerId));
  const own = config.agentKeys.find((held) => held.agentId === agent.id && ids.includes(held.provider));
  const key = own?.key ?? provider.apiKey;
  const [keyVariable] = builtIn?.keyVariables ?? [];
  if (!key && keyVariable && !isElsewhere) throw new Refusal((t) => t.model.noKey(keyVariable, config.home.envFile));
  const apiKey = key && filled(key, config.env).trim();
  if (apiKey && /[^ -~]/.test(apiKey)) throw new Refusal((t) => t.model.badKey(providerId));

  const listed = settings?.models.find(({ id }) => id === modelId);
  const rates = await ratesOf(modelId, listed, isElsewhere ? undefined : builtIn?.pricedAs);
  // Some servers refuse a request whose input and output limit together exceed the window.
  const room = Math.ceil((rates.contextWindow ?? Number.POSITIVE_INFINITY) / (listed?.maxTokens ? 2 : 4));
  const headers = Object.entries(settings?.headers ?? {}).map(([header, value = ""]) => [
    header,
    filled(value, config.env),
  ]);
  const [badHeader] = headers.find(([header = "", value = ""]) => /[^\w-]/.test(header) || /[^ -~]/.test(value)) ?? [];
  if (badHeader) throw new Refusal((t) => t.model.badHeader(`models.providers.${providerId}.headers.${badHeader}`));
  return {
    ...rates,
    name,
    providerId,
    modelId,
    api,
    baseUrl,
    apiKey,
    headers: Object.fromEntries(headers),
    silenceMs: (settings?.timeoutSeconds ?? DEFAULT_SILENCE_SECONDS) * 1000,
    maxOutputTokens: Math.min(listed?.maxTokens ?? DEFAULT_OUTPUT_TOKENS, room),
  };
}
