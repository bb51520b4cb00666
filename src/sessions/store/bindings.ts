// A thread can be bound to a session, which then gets what is said there. In a terminal, the thread is the chat.
import type { Config } from "../../config/config.ts";
import { addressKey, type ChannelAddress } from "../../outbox/addresses.ts";
import { decode, encode, type Json } from "../../store/json.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { Session } from "./sessions.ts";

const HOUR_MS = 3_600_000;

export interface Binding {
  thread: string;
  /** Where the session answers, if the thread is on a channel. */
  place: Json<ChannelAddress> | null;
  session_key: string;
  bound_at: number;
  active_at: number;
  /** 0 is no limit. */
  idle_ms: number;
  max_age_ms: number;
}

declare module "../../store/store.ts" {
  interface Tables {
    bindings: Binding;
  }
}

export const threadOf = ({ key, settings: { chat } }: Pick<Session, "key" | "settings">): string =>
  chat ? addressKey(chat.place) : `terminal:${key}`;

function holds(binding: Binding, now: number): boolean {
  const isOver = (since: number, limitMs: number) => limitMs > 0 && now - since >= limitMs;
  return !isOver(binding.active_at, binding.idle_ms) && !isOver(binding.bound_at, binding.max_age_ms);
}

/** `undefined` too once it has lapsed. */
export async function bindingOf(db: Db, thread: string, now = Date.now()): Promise<Binding | undefined> {
  const binding = await db.selectFrom("bindings").selectAll().where("thread", "=", thread).executeTakeFirst();
  return binding && holds(binding, now) ? binding : undefined;
}

/** The threads on channels that are bound to a session. */
export async function addressesBoundTo({ db, now }: Tx, sessionKey: string): Promise<ChannelAddress[]> {
  const bindings = await db.selectFrom("bindings").selectAll().where("session_key", "=", sessionKey).execute();
  return bindings.flatMap((binding) => (binding.place && holds(binding, now) ? [decode(binding.place)] : []));
}

export function bind(
  tx: Tx,
  { session }: Config,
  thread: string,
  place: ChannelAddress | undefined,
  sessionKey: string,
): Promise<void> {
  const { idleHours, maxAgeHours } = session.threadBindings;
  const limits = { idle_ms: Math.round(idleHours * HOUR_MS), max_age_ms: Math.round(maxAgeHours * HOUR_MS) };
  const times = { bound_at: tx.now, active_at: tx.now };
  return saveBinding(tx, { thread, place: place ? encode(place) : null, session_key: sessionKey, ...times, ...limits });
}

/** Once a thread that was to be opened has been. */
export async function moveBinding(tx: Tx, from: ChannelAddress, to: ChannelAddress): Promise<void> {
  await unbind(tx, addressKey(to));
  const change = { thread: addressKey(to), place: encode(to) };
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
