import fs from "node:fs";
import { parseEnv } from "node:util";
import { type Language, type LocalizedText, localizeAll, UserError } from "../i18n/messages.ts";
import { ownValue } from "../input/data.ts";
import { isMap, language } from "../input/fields.ts";
import { readText } from "../input/files.ts";
import { closestMatch, parse } from "../input/parse.ts";
import { type Account, accountsOf, channelWarnings } from "./accounts.ts";
import { expandVariables, fill, readWithIncludes, requireExpanded } from "./expand.ts";
import { type Environment, type Home, homeAt, sharedHome } from "./home.ts";
import { type AgentKey, keysOf } from "./keys.ts";
import { type Settings, settingsSchema } from "./schema.ts";
import { isSecretField, passwordsIn, Secrets, secretArgument } from "./secrets.ts";
import { type Agent, agentOf, defaultAgentIdOf, teamOf } from "./team.ts";

export interface Config extends Settings {
  home: Home;
  /** The process's environment, laid over the home's `.env`. */
  env: Environment;
  /** All of the environment that an agent's command may see. */
  commandEnv: Environment;
  secrets: Secrets;
  agentKeys: AgentKey[];
  /** The files that the settings came from. */
  files: string[];
  /** Paths that are closed to agents as Muster's own files are, such as an evaluation's hidden checks. */
  alsoClosed?: string[];
  members: ReadonlyMap<string, Agent>;
  main: Agent;
  defaultAgentId: string;
  accounts: Account[];
  /** From the config, or else the one that the gateway has made. */
  gatewayToken: string | undefined;
  /** Of PostgreSQL, for a cluster. */
  storeUrl: string | undefined;
  /** The remote through which workers share worktree branches. One machine needs none. */
  gitRemote: string | undefined;
  warnings: LocalizedText[];
}

/** Returns the config as it is now. A reload replaces the whole object, so what outlives one holds this instead. */
export type LiveConfig = () => Config;

/** A config that cannot be used, with the language that it asks for if it can still be told. */
export class BrokenConfig extends UserError {
  constructor(
    text: LocalizedText,
    readonly language: Language | undefined,
  ) {
    super(text);
  }
}

function configuredSecrets(settings: Settings, agents: Agent[], tokens: (string | undefined)[], env: Environment) {
  const { tools, models, channels, mcp } = settings;
  const [providers, servers] = [Object.values(models.providers), Object.values(mcp.servers)];
  const headers = [...providers, channels.webhook, ...servers].flatMap((one) => Object.entries(one?.headers ?? {}));
  const peers = [...servers, ...agents.flatMap(({ runtime }) => runtime ?? [])];
  const variables = peers.flatMap((peer) => Object.entries(peer.env));
  const flagged = peers.flatMap(({ args }) => args.map((_, index) => secretArgument(args, index)));
  const queries = servers.flatMap(({ url = "" }) => [...(URL.parse(url)?.searchParams ?? [])]);
  const secretFields = [...headers, ...variables, ...queries].filter(([name]) => isSecretField(name));
  const named = secretFields.map(([, value]) => value?.replace(/^\w+ /, ""));
  const written = [tools.web.search.apiKey, ...providers.map(({ apiKey }) => apiKey), ...named, ...flagged, ...tokens];
  const passed = (tools.exec.passEnv ?? []).map((name) => ownValue(env, name));
  return [...written.map((value) => value && expandVariables(value, env)), ...passed];
}

function parseSettings(document: unknown, file: string): { settings: Settings; warnings: LocalizedText[] } {
  const refuse = (errors: LocalizedText[]) => {
    const asked = language.safeParse(isMap(document) && document.language).data;
    return new BrokenConfig((t) => t.config.invalid(file, localizeAll(errors, t)), asked);
  };
  const parsed = parse(settingsSchema, document);
  if ("errors" in parsed) throw refuse(parsed.errors);
  const settings = parsed.value;

  const ids = [...settings.agents.list.map(({ id }) => id), ...Object.keys(settings.agents.entries)];
  const repeated = ids.find((id, index) => ids.indexOf(id) !== index);
  if (repeated) throw refuse([(t) => t.config.repeatedAgent(repeated)]);

  const warnings = parsed.unknownKeys.map<LocalizedText>((key) => (t) => t.config.unknownKey(key.path, key.nearest));
  return { settings, warnings };
}

export const savedVariables = ({ envFile }: Home): Environment =>
  fs.existsSync(envFile) ? parseEnv(readText(envFile)) : {};

/** With a `draft`, the config as it would be if muster.json held that text. */
export async function loadConfig(processEnv: Environment, draft?: string): Promise<Config> {
  const home = homeAt(processEnv);
  const nonEmpty = Object.entries(processEnv).filter(([, value]) => value);
  const env = { ...savedVariables(home), ...Object.fromEntries(nonEmpty) };
  const { document, files } =
    draft || fs.existsSync(home.configFile) ? await readWithIncludes(home, env, draft) : { files: [] };
  const { settings, warnings } = parseSettings(fill(document, env), home.configFile);

  const [members, main] = [teamOf(settings, home), agentOf("main", settings, home)];
  const agentKeys = (await Promise.all([...members.values()].map((agent) => keysOf(agent, env)))).flat();
  const stranger = settings.bindings.find(({ agentId }) => !members.has(agentId));
  if (stranger) {
    const error = unknownAgent({ members }, stranger.agentId);
    throw new BrokenConfig((t) => t.config.invalid(home.configFile, [`bindings: ${error(t)}`]), settings.language);
  }
  const accounts = accountsOf(settings, env);
  const gatewayToken =
    settings.gateway.auth.token ?? (fs.existsSync(home.tokenFile) ? readText(home.tokenFile).trim() : undefined);
  const storeUrl =
    (env.MUSTER_STORE_URL ?? (settings.store.url && requireExpanded(settings.store.url, env)))?.trim() || undefined;
  const keys = [...accounts.map(({ token }) => token), ...agentKeys.map(({ key }) => key)];
  const tokens = [gatewayToken, ...passwordsIn(storeUrl), ...keys];
  const secrets = new Secrets(env, configuredSecrets(settings, [...members.values()], tokens, env));
  const passed = (settings.tools.exec.passEnv ?? []).map((name) => [name, ownValue(env, name)]);
  const commandEnv = { ...secrets.withhold(processEnv), ...Object.fromEntries(passed) };
  return {
    ...settings,
    home: storeUrl ? sharedHome(home, home.expand(expandVariables(settings.paths.projectsRoot, env))) : home,
    storeUrl,
    gitRemote: storeUrl && settings.store.gitRemote,
    env,
    commandEnv,
    secrets,
    agentKeys,
    files,
    members,
    main,
    defaultAgentId: defaultAgentIdOf(settings),
    accounts,
    gatewayToken,
    warnings: [...warnings, ...channelWarnings(settings, accounts)],
  };
}

export function unknownAgent({ members }: Pick<Config, "members">, id: string): LocalizedText {
  return (t) => t.config.unknownAgent(id, closestMatch(id, [...members.keys()]), [...members.keys()]);
}

export function findAgent(config: Config, id: string): Agent {
  const agent = config.members.get(id);
  if (!agent) throw new UserError(unknownAgent(config, id));
  return agent;
}
