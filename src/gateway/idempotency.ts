// `Idempotency-Key`. The answer to a request is stored with its change, so a repeat changes nothing, even across a crash.
import { createHash } from "node:crypto";
import { decode, encode } from "../store/json.ts";
import type { Db, Tx } from "../store/store.ts";
import { Rejection } from "./route.ts";

const MAX_KEY_CHARS = 255;
const KEPT_MS = 7 * 86_400_000;

export interface IdempotencyRecord {
  /** The answer that this request got before, if it came before. */
  find(db: Db): Promise<{ answer: unknown } | undefined>;
  save(tx: Tx, answer: unknown): Promise<void>;
}

export function idempotencyRecordFor(key: string, request: string[]): IdempotencyRecord {
  if (key.length > MAX_KEY_CHARS) throw new Rejection(400, (t) => `Idempotency-Key: ${t.input.tooLong(MAX_KEY_CHARS)}`);
  const digest = request.reduce((hash, part) => hash.update(`${part}\0`), createHash("sha256")).digest("hex");
  return {
    async find(db) {
      const row = await db.selectFrom("idempotency_keys").selectAll().where("key", "=", key).executeTakeFirst();
      if (row && row.digest !== digest) throw new Rejection(422, (t) => t.gateway.keyReused);
      return row && { answer: decode(row.answer) };
    },
    async save(tx, answer) {
      const row = { key, digest, answer: encode(answer ?? null), at: tx.now };
      await tx.db
        .insertInto("idempotency_keys")
        .values(row)
        .onConflict((conflict) => conflict.column("key").doUpdateSet(row))
        .execute();
    },
  };
}

export async function pruneIdempotencyKeys({ db, now }: Tx): Promise<void> {
  await db
    .deleteFrom("idempotency_keys")
    .where("at", "<", now - KEPT_MS)
    .execute();
}
