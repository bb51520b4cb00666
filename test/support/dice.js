import { createHash } from "node:crypto";

/** A roll depends on the seed and on what it is for, and not on the order in which rolls are made. */
export const diceOf =
  (seed) =>
  (sides, ...key) =>
    createHash("sha256")
      .update([seed, ...key].join())
      .digest()
      .readUInt32BE() % sides;
