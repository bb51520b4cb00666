// The enabled bots and webhook, each with the settings that hold for it.
import type { LocalizedText } from "../i18n/messages.ts";
import { ownValue } from "../input/data.ts";
import { BOT_CHANNELS, BOTS, type BotChannel, type Credential, isBotChannel, type Notify } from "./bot-channels.ts";
import { expandVariables } from "./expand.ts";
import type { Environment } from "./home.ts";
import type { Settings } from "./schema.ts";

export type Channel = BotChannel | "webhook";
export const CHANNELS: Channel[] = [...BOT_CHANNELS, "webhook"];

export const DEFAULT_ACCOUNT = "default";

export interface RoomRules {
  enabled?: boolean | undefined;
  requireMention?: boolean | undefined;
  /** Replaces the account's list there. */
  allowFrom?: string[] | undefined;
}

export interface Account {
  channel: Channel;
  id: string;
  /** The account's path in the config. */
  key: string;
  /** For the webhook, its URL. Like `appId`, `apiRoot` and `headers`, it may still name a variable that is not set. */
  token: string;
  appId: string | undefined;
  apiRoot: string | undefined;
  headers: Record<string, string | undefined>;
  allowFrom: string[];
  hearsDirectChats: boolean;
  /** By the id of a group or a guild. `*` has what holds where those say nothing. */
  rooms: Record<string, RoomRules>;
  /** The largest file in each direction. With 0, there are none. */
  fileMb: { download: number; upload: number };
}

type EntryOf<Name extends BotChannel> = Omit<NonNullable<Settings["channels"][Name]>, "accounts">;
/** The keys of any bot. */
type Entry = Partial<EntryOf<"discord"> & EntryOf<"telegram"> & EntryOf<"feishu">>;

const CHANNEL_PREFIX = ["tg", "lark", ...BOT_CHANNELS].join("|");
const USER_PREFIX = new RegExp(`^((${CHANNEL_PREFIX}|user):)+|^<@!?|>$`, "gi");
const TARGET_PREFIX = new RegExp(`^((${CHANNEL_PREFIX}|channel|group|chat):)+`, "i");

const bareIds = (listed: string[] = []) => listed.map((id) => id.replace(USER_PREFIX, ""));

export const bareTarget = (typed: string): string => typed.replace(TARGET_PREFIX, "");

/** Turns the policy for groups into rules for each. */
function roomsOf(channel: BotChannel, entry: Entry): Account["rooms"] {
  const { groupPolicy = "open", groupAllowFrom = [], requireMention = BOTS[channel].requiresMention } = entry;
  if (groupPolicy === "disabled") return { "*": { enabled: false } };
  const listed: Account["rooms"] = {
    ...Object.fromEntries(groupAllowFrom.map((id) => [bareTarget(id), {}])),
    ...entry[BOTS[channel].roomsKey],
  };
  const { "*": general, ...named } = listed;
  const isOpen = groupPolicy === "open" || groupAllowFrom.includes("*");
  const rooms = {
    "*": { enabled: isOpen, requireMention, ...general },
    ...Object.fromEntries(Object.entries(named).map(([id, rules]) => [id, { enabled: true, ...rules }])),
  };
  const tidy = ({ allowFrom, ...rules }: RoomRules) => {
    // `*` lifts a group's own restriction, and admits nobody.
    const isOwnList = allowFrom?.length && !allowFrom.includes("*");
    return isOwnList ? { ...rules, allowFrom: bareIds(allowFrom) } : rules;
  };
  return Object.fromEntries(Object.entries(rooms).map(([id, rules]) => [id, tidy(rules)]));
}

function apiRootOf(channel: BotChannel, { apiRoot, domain }: Entry, env: Environment): string | undefined {
  const { domains = {} } = BOTS[channel];
  if (!domain) return apiRoot ?? Object.values(domains)[0];
  return ownValue(domains, expandVariables(domain, env).toLowerCase()) ?? domain;
}

/** The default account comes first. */
function botsOf(channel: BotChannel, channels: Settings["channels"], env: Environment): Account[] {
  const shared: (Entry & { accounts?: Record<string, Entry> | undefined }) | undefined = channels[channel];
  if (!shared || shared.enabled === false) return [];
  const { token, appId, fileMb } = BOTS[channel];
  const listed = Object.entries(shared.accounts ?? {});
  const hasDefault = listed.length === 0 || shared[token.key] || env[token.variable];
  const entries = new Map<string, Entry>([...(hasDefault ? [[DEFAULT_ACCOUNT, {}] as const] : []), ...listed]);
  const accounts = [...entries].flatMap(([id, own]): Account[] => {
    const entry = { ...shared, ...own };
    if (entry.enabled === false) return [];
    // Two accounts must not end up as one bot.
    const credential = ({ key, variable }: Credential) =>
      own[key] ?? (id === DEFAULT_ACCOUNT ? (shared[key] ?? env[variable] ?? `\${${variable}}`) : "");
    const { mediaMaxMb } = entry;
    const account = {
      channel,
      id,
      key: `channels.${channel}${shared.accounts?.[id] ? `.accounts.${id}` : ""}`,
      token: credential(token),
      appId: appId && credential(appId),
      apiRoot: apiRootOf(channel, entry, env),
      headers: {},
      allowFrom: bareIds(entry.allowFrom),
      hearsDirectChats: entry.dmPolicy !== "disabled",
      rooms: roomsOf(channel, entry),
      fileMb: mediaMaxMb === undefined ? fileMb : { download: mediaMaxMb, upload: mediaMaxMb },
    };
    return [account];
  });
  const isPreferred = ({ id }: Account) => Number(id === (shared.defaultAccount ?? DEFAULT_ACCOUNT));
  return accounts.sort((a, b) => isPreferred(b) - isPreferred(a));
}

function webhookOf({ webhook }: Settings["channels"]): Account[] {
  if (!webhook || webhook.enabled === false) return [];
  const { url = "", headers = {} } = webhook;
  const named = { channel: "webhook", id: DEFAULT_ACCOUNT, key: "channels.webhook" } as const;
  const onlySendsText = { allowFrom: [], hearsDirectChats: false, rooms: {}, fileMb: { download: 0, upload: 0 } };
  return [{ ...named, ...onlySendsText, token: url, appId: undefined, apiRoot: undefined, headers }];
}

export const accountsOf = ({ channels }: Settings, env: Environment): Account[] => [
  ...BOT_CHANNELS.flatMap((channel) => botsOf(channel, channels, env)),
  ...webhookOf(channels),
];

/** Without an id, returns the channel's default account. */
export const findAccount = (accounts: readonly Account[], channel: string, id?: string): Account | undefined =>
  accounts.find((account) => account.channel === channel && account.id === (id ?? account.id));

export const hearsNobody = ({ allowFrom, rooms }: Account): boolean =>
  allowFrom.length === 0 && !Object.values(rooms).some((rules) => rules.allowFrom);

export function targetsIn(notify: Notify = {}): { channel: Channel; to: string }[] {
  return BOT_CHANNELS.flatMap((channel) => {
    const target: { enabled?: boolean; chatId?: string; channelId?: string } = notify[channel] ?? {};
    const to = target.enabled && (target.chatId ?? target.channelId);
    return to ? [{ channel, to: bareTarget(to) }] : [];
  });
}

/** Warns of each binding that never applies, since an earlier one has the same conditions. */
export function shadowedBindings(bindings: Settings["bindings"]): LocalizedText[] {
  const agentIds = new Map<string, Set<string>>();
  for (const { agentId, match } of bindings) {
    const key = JSON.stringify(match);
    agentIds.set(key, (agentIds.get(key) ?? new Set()).add(agentId));
  }
  return [...agentIds.values()].flatMap(([first = "", ...others]): LocalizedText[] =>
    others.length > 0 ? [(t) => t.channel.shadowedBindings(first, others)] : [],
  );
}

/** Warns of settings that have no effect. */
export function channelWarnings({ bindings, team }: Settings, accounts: readonly Account[]): LocalizedText[] {
  const targets = [team.main, ...Object.values(team.agents)].flatMap((member) => targetsIn(member?.notify));
  const off = new Set(targets.map(({ channel }) => channel).filter((channel) => !findAccount(accounts, channel)));
  const foreign = bindings.map(({ match }) => match.channel).filter((name) => !isBotChannel(name));
  const isSummaryLost = team.dailySummary?.enabled && targets.length === 0 && !findAccount(accounts, "webhook");
  const warnings: LocalizedText[] = isSummaryLost ? [(t) => t.cron.summaryUnheard] : [];
  for (const { channel, key, allowFrom } of accounts)
    for (const id of allowFrom)
      if (isBotChannel(channel) && !BOTS[channel].userId.test(id))
        warnings.push((t) => t.channel.notAnId(`${key}.allowFrom`, id, t.channel.userIds[channel]));
  for (const channel of off) warnings.push((t) => t.channel.targetIsOff(channel));
  for (const name of new Set(foreign)) warnings.push((t) => t.channel.foreignBinding(name, BOT_CHANNELS));
  return [...warnings, ...shadowedBindings(bindings)];
}
