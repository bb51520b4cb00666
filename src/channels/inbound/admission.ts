// Whose messages the bot hears, and where.
import type { Account, RoomRules } from "../../config/accounts.ts";
import type { LocalizedText } from "../../i18n/messages.ts";
import { ownValue } from "../../input/data.ts";
import type { ChatRef, InboundMessage } from "../adapter.ts";

export function rulesIn({ rooms, hearsDirectChats }: Account, room: ChatRef): RoomRules {
  if (room.kind === "direct") return { enabled: hearsDirectChats };
  const own = [room.guildId ?? room.id, room.moved?.id].map((id) => id && ownValue(rooms, id));
  return Object.assign({}, rooms["*"], ...own);
}

export const isAllowed = (account: Account, room: ChatRef, senderId: string): boolean =>
  (rulesIn(account, room).allowFrom ?? account.allowFrom).includes(senderId);

/** Says why a message is ignored, and how to admit it. A button counts wherever the bot has put it. */
export function whyIgnored(account: Account, { kind, room, senderId }: InboundMessage): LocalizedText | undefined {
  const { enabled = true, allowFrom } = rulesIn(account, room);
  const list = `${account.key}${allowFrom ? `.groups.${room.id}` : ""}.allowFrom`;
  // Feishu does not say whether a button is in a group.
  if (kind === "press" && account.allowFrom.includes(senderId)) return undefined;
  if (!isAllowed(account, room, senderId)) return (t) => t.channel.stranger(senderId, list);
  if (enabled || kind === "press") return undefined;
  return (t) =>
    room.kind === "direct" ? t.channel.noDirectChats(account.key) : t.channel.closedGroup(room.id, account.key);
}
