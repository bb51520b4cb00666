// `Idempotency-Key`. The answer to a request is stored with its change, so a repeat changes nothing, even across a crash.
import { createHash } from "node:crypto";
import { decode, encode } from "../store/json.ts";
import type { Db, Tx } from "../store/store.ts";
import { Rejection } from "./route.ts";

const MAX_KEY_CHARS = 255;
const KEPT_MS = 7 * 86_400_000;

export function idempotencyRecordFor(key: string, request: string[]) {
  if (key.length > MAX_KEY_CHARS) throw new Rejection(400, (t) => `Idempotency-Key: ${t.input.tooLong(MAX_KEY_CHARS)}`);
  const digest = request.reduce((hash, part) => hash.update(`${part}\0`), createHash("sha256")).digest("hex");
  return {
    /** Returns the stored answer, if this request is a repeat. */
    async find(db: Db): Promise<{ answer: unknown } | undefined> {
      const row = await db.selectFrom("idempotency_keys").selectAll().where("key", "=", key).executeTakeFirst();
      if (row && row.digest !== digest) throw new Rejection(422, (t) => t.gateway.keyReused);
      return row && { answer: decode(row.answer) };
    },
    async save(tx: Tx, answer: unknown): Promise<void> {
      const row = { key, digest, answer: encode(answer ?? null), at: tx.now };
      const insert = tx.db.insertInto("idempotency_keys").values(row);
      await insert.onConflict((conflict) => conflict.column("key").doUpdateSet(row)).execute();
    },
  };
}

export async function pruneIdempotencyKeys({ db, now }: Tx): Promise<void> {
  const cutoff = now - KEPT_MS;
  await db.deleteFrom("idempotency_keys").where("at", "<", cutoff).execute();
}
