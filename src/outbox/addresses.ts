// Where on a channel a message goes.
import { bareTarget, CHANNELS, type Channel, DEFAULT_ACCOUNT, findAccount } from "../config/accounts.ts";
import { BOTS, isBotChannel } from "../config/bot-channels.ts";
import type { Config } from "../config/config.ts";
import { UserError } from "../i18n/messages.ts";

export interface ChannelAddress {
  channel: Channel;
  accountId?: string | undefined;
  /** In the channel's own form, which `config/bot-channels.ts` has. */
  to: string;
  /** Stands for the thread that is yet to be opened there for this session. */
  threadFor?: string | undefined;
}

const WEBHOOK_ADDRESS = /^[\s\S]{0,200}$/;

export const addressKey = ({ channel, accountId = DEFAULT_ACCOUNT, to, threadFor }: ChannelAddress): string =>
  [channel, accountId, to, ...(threadFor ? [threadFor] : [])].join(" ");

export const addressText = ({ channel, to }: ChannelAddress): string => `${channel} ${to}`.trim();

export function parseAddress(typedChannel: string, typedTo = "", accountId?: string): ChannelAddress {
  const channel = CHANNELS.find((known) => known === typedChannel.trim().toLowerCase());
  if (!channel) throw new UserError((t) => t.channel.unknown(typedChannel, CHANNELS));
  const to = bareTarget(typedTo.normalize("NFKC").trim());
  const form = isBotChannel(channel) ? BOTS[channel].address : WEBHOOK_ADDRESS;
  if (!form.test(to)) throw new UserError((t) => t.channel.badTarget(typedTo, t.channel.forms[channel]));
  return { channel, accountId: accountId?.trim().toLowerCase(), to };
}

/** The largest file that can be sent there. */
export const uploadMbAt = ({ accounts }: Config, { channel, accountId }: ChannelAddress): number =>
  findAccount(accounts, channel, accountId)?.fileMb.upload ?? 0;

/** An address as a person or a model names it, on a channel that is switched on. */
export function resolveAddress({ accounts }: Config, channel: string, to?: string, accountId?: string): ChannelAddress {
  const address = parseAddress(channel, to, accountId);
  const account = findAccount(accounts, address.channel, address.accountId);
  if (!account) throw new UserError((t) => t.channel.isOff(address.channel, address.accountId));
  return { ...address, accountId: account.id };
}
