import assert from "node:assert/strict";
import test from "node:test";
import { createCache } from "./cache.mjs";

test("an entry in use is kept", () => {
  const cache = createCache({ max: 2, ttl: 100, now: () => 0 });
  cache.set("a", 1);
  cache.set("b", 2);
  cache.get("a");
  cache.set("c", 3);
  assert.equal(cache.get("a"), 1);
});
