// A thread can be bound to a session, which then gets what is said there. In a terminal, the thread is the chat.
import type { Config } from "../../config/config.ts";
import { addressKey, type ChannelAddress } from "../../outbox/addresses.ts";
import { decode, encode } from "../../store/json.ts";
import type { Tables } from "../../store/schema.ts";
import type { Db, Tx } from "../../store/store.ts";
import { isBindingLive } from "../binding-expiry.ts";
import type { Session } from "./sessions.ts";

const HOUR_MS = 3_600_000;

export type Binding = Tables["bindings"];

export const threadOf = ({ key, settings: { chat } }: Pick<Session, "key" | "settings">): string =>
  chat ? addressKey(chat.address) : `terminal:${key}`;

/** Returns `undefined` for a binding that has expired. */
export async function bindingOf(db: Db, thread: string, now = Date.now()): Promise<Binding | undefined> {
  const binding = await db.selectFrom("bindings").selectAll().where("thread", "=", thread).executeTakeFirst();
  return binding && isBindingLive(binding, now) ? binding : undefined;
}

/** The threads on channels that are bound to a session. */
export async function addressesBoundTo({ db, now }: Tx, sessionKey: string): Promise<ChannelAddress[]> {
  const bindings = await db.selectFrom("bindings").selectAll().where("session_key", "=", sessionKey).execute();
  return bindings.flatMap((binding) =>
    binding.address && isBindingLive(binding, now) ? [decode(binding.address)] : [],
  );
}

export function bind(tx: Tx, { session }: Config, thread: string, address: ChannelAddress | undefined, key: string) {
  const { idleHours, maxAgeHours } = session.threadBindings;
  const limits = { idle_ms: Math.round(idleHours * HOUR_MS), max_age_ms: Math.round(maxAgeHours * HOUR_MS) };
  const times = { bound_at: tx.now, active_at: tx.now };
  return saveBinding(tx, {
    thread,
    address: address ? encode(address) : null,
    session_key: key,
    ...times,
    ...limits,
  });
}

/** Gives a binding its real address, once the channel has opened the thread. */
export async function moveBinding(tx: Tx, from: ChannelAddress, to: ChannelAddress): Promise<void> {
  await unbind(tx, addressKey(to));
  const change = { thread: addressKey(to), address: encode(to) };
  await tx.db.updateTable("bindings").set(change).where("thread", "=", addressKey(from)).execute();
}

export async function saveBinding(tx: Tx, binding: Binding): Promise<void> {
  await tx.db
    .insertInto("bindings")
    .values(binding)
    .onConflict((conflict) => conflict.column("thread").doUpdateSet(binding))
    .execute();
}

export async function unbind(tx: Tx, thread: string): Promise<void> {
  await tx.db.deleteFrom("bindings").where("thread", "=", thread).execute();
}
