// The channels that have bots, with their config keys and their forms of id. To add one, give it a row here and an adapter.
import * as z from "zod";
import { flag, listOf, numeric, oneOf } from "../input/fields.ts";
import { secret, text } from "./values.ts";

/** JSON rounds a number as long as Discord's ids, which would then name someone else. */
const asDigits = (value: unknown) => (Number.isSafeInteger(value) ? String(value) : value);
export const platformId = z.preprocess(asDigits, z.string({ error: "id" }).normalize("NFKC").trim());
export const accountId = z.string().trim().toLowerCase();

const ids = listOf(platformId).optional();
const roomsWith = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.record(z.string(), z.object({ requireMention: flag.optional(), ...shape })).optional();

const ofEveryBot = { enabled: flag.optional(), allowFrom: ids, mediaMaxMb: numeric(z.number().min(0)).optional() };

/** An entry under `accounts` overrides its channel's keys. */
function withAccounts<Shape extends z.ZodRawShape>(own: Shape) {
  const account = z.object({ ...ofEveryBot, ...own });
  const accounts = z.record(accountId, account).optional();
  return account.extend({ accounts, defaultAccount: accountId.optional() }).optional();
}

export const botSettings = {
  discord: withAccounts({ token: secret.optional(), apiRoot: text, guilds: roomsWith({}) }),
  telegram: withAccounts({ botToken: secret.optional(), apiRoot: text, groups: roomsWith({}) }),
  feishu: withAccounts({
    appId: text,
    appSecret: secret.optional(),
    domain: text,
    dmPolicy: oneOf(["allowlist", "pairing", "open", "disabled"]).optional(),
    groupPolicy: oneOf(["open", "allowlist", "disabled"], { allowall: "open" }).optional(),
    groupAllowFrom: ids,
    requireMention: flag.optional(),
    groups: roomsWith({ enabled: flag.optional(), allowFrom: ids }),
  }),
};

export type BotChannel = keyof typeof botSettings;

const chatTarget = z.object({ enabled: flag.default(true), chatId: platformId.optional() }).optional();

export const notify = z.object({
  telegram: chatTarget,
  discord: z.object({ enabled: flag.default(true), channelId: platformId.optional() }).optional(),
  feishu: chatTarget,
} satisfies Record<BotChannel, unknown>);
export type Notify = z.output<typeof notify>;

/** A config key, and the variable that stands in for it. */
export interface Credential {
  key: "token" | "botToken" | "appId" | "appSecret";
  variable: string;
}

interface BotTraits {
  token: Credential;
  appId?: Credential;
  /** The servers that `domain` may name. The first is the default. */
  domains?: Record<string, string>;
  roomsKey: "guilds" | "groups";
  requiresMention: boolean;
  userId: RegExp;
  address: RegExp;
  /** The platform's own limits on a file. */
  fileMb: { download: number; upload: number };
}

export const BOTS: Record<BotChannel, BotTraits> = {
  discord: {
    token: { key: "token", variable: "DISCORD_BOT_TOKEN" },
    roomsKey: "guilds",
    requiresMention: false,
    userId: /^\d+$/,
    address: /^(user:)?\d{1,20}$/,
    fileMb: { download: 100, upload: 10 },
  },
  telegram: {
    token: { key: "botToken", variable: "TELEGRAM_BOT_TOKEN" },
    roomsKey: "groups",
    requiresMention: false,
    userId: /^\d+$/,
    address: /^(-?\d{1,20}|@\w{4,32})(:topic:\d{1,12})?$/,
    fileMb: { download: 20, upload: 50 },
  },
  feishu: {
    token: { key: "appSecret", variable: "FEISHU_APP_SECRET" },
    appId: { key: "appId", variable: "FEISHU_APP_ID" },
    domains: { feishu: "https://open.feishu.cn", lark: "https://open.larksuite.com" },
    roomsKey: "groups",
    requiresMention: true,
    userId: /^ou_\w+$/,
    address: /^((user:)?ou_\w{1,64}|oc_\w{1,64}(:topic:om_\w{1,64})?)$/,
    fileMb: { download: 100, upload: 30 },
  },
};

export const BOT_CHANNELS = Object.keys(BOTS) as BotChannel[];

export const isBotChannel = (name: string): name is BotChannel => Object.hasOwn(BOTS, name);
