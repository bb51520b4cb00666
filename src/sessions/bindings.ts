// A thread can be bound to a session, which then gets what is said there. In a terminal, the thread is the chat.
import type { Db, Tx } from "../store/store.ts";

export interface Binding {
  thread: string;
  session_key: string;
  bound_at: number;
  active_at: number;
  /** 0 is no limit. */
  idle_ms: number;
  max_age_ms: number;
}

declare module "../store/store.ts" {
  interface Tables {
    bindings: Binding;
  }
}

/** `undefined` too once it has lapsed. */
export async function bindingOf(db: Db, thread: string, now = Date.now()): Promise<Binding | undefined> {
  const binding = await db.selectFrom("bindings").selectAll().where("thread", "=", thread).executeTakeFirst();
  const isOver = (since: number, limitMs: number) => limitMs > 0 && now - since >= limitMs;
  return binding && !isOver(binding.active_at, binding.idle_ms) && !isOver(binding.bound_at, binding.max_age_ms)
    ? binding
    : undefined;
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
