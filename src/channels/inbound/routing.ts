// Maps a chat on a channel to an agent and a session.

import { DEFAULT_ACCOUNT } from "../../config/accounts.ts";
import type { Config } from "../../config/config.ts";
import type { ChatRef } from "../adapter.ts";
import type { AccountRef } from "./store.ts";

type Match = Config["bindings"][number]["match"];

/** Ranks a binding, or returns -1 if it does not match. A peer outranks a guild, which outranks an account. */
function rankOf({ channel, accountId = "*", guildId, peer }: Match, account: AccountRef, room: ChatRef): number {
  const ids = [["*"], [room.id, room.moved?.id], [room.to, room.moved?.to]];
  const isSameKind = peer && (peer.kind === "direct") === (room.kind === "direct");
  const peerRank = isSameKind ? ids.findLastIndex((forms) => forms.includes(peer.id)) + 1 : 0;
  const fits =
    channel === account.channel &&
    (accountId === "*" || accountId === account.id) &&
    (!guildId || guildId === room.guildId) &&
    (!peer || peerRank > 0);
  return fits ? peerRank * 4 + (guildId ? 2 : 0) + (accountId === "*" ? 0 : 1) : -1;
}

export function routeOf({ bindings, defaultAgentId }: Config, account: AccountRef, room: ChatRef) {
  const fitting = bindings.map(({ agentId, match }) => ({ agentId, rank: rankOf(match, account, room) }));
  const [{ agentId = defaultAgentId } = {}] = fitting.filter(({ rank }) => rank >= 0).sort((a, b) => b.rank - a.rank);
  const named = account.id === DEFAULT_ACCOUNT ? [] : [account.id];
  const thread = room.thread ? [room.thread.kind, room.thread.id] : [];
  return { agentId, key: ["agent", agentId, account.channel, ...named, room.kind, room.id, ...thread].join(":") };
}

/** Returns the session key of a thread's parent chat. */
export const parentSessionKey = (config: Config, account: AccountRef, room: ChatRef): string | undefined =>
  room.thread &&
  routeOf(config, account, {
    ...room,
    thread: undefined,
    to: room.id,
    moved: room.moved && { ...room.moved, to: room.moved.id },
  }).key;
