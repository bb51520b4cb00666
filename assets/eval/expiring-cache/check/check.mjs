import { load, pass, same } from "./code.mjs";

const { createCache } = await load("cache.mjs");
let time;
let cache;
function start(...keys) {
  time = 0;
  cache = createCache({ max: 2, ttl: 100, now: () => time });
  for (const key of keys) cache.set(key, key);
}
const held = () => ["a", "b", "c"].filter((key) => cache.has(key)).join("");
const later = (value) => () => new Promise((resolve) => setTimeout(resolve, 0, value));

for (const [what, act, expected] of [
  ["get", () => cache.get("a"), "ac"],
  ["has", () => cache.has("a"), "bc"],
  ["set", () => cache.set("a", 1), "ac"],
  ["getOrLoad", () => cache.getOrLoad("a", later(1)), "ac"],
  ["an expired entry", () => cache.set("b", 1, 0), "ac"],
]) {
  start("a", "b");
  await act();
  cache.set("c", 1);
  same(`keys after ${what} and one more set`, held(), expected);
}
start("a", "b");
cache.set("b", 1);
cache.set("c", 1, 0);
same("keys after an overwrite and a set with ttl 0", held(), "ab");
time = 99;
same("get just before expiry", cache.get("a"), "a");
time = 100;
same("size and get at expiry", [cache.size(), cache.get("a")], [0, undefined]);

for (const value of [0, null, undefined]) {
  start();
  cache.set("a", value);
  same(`has and getOrLoad of ${value}`, [cache.has("a"), await cache.getOrLoad("a", later(1))], [true, value]);
}
start();
await cache.getOrLoad("a", () => Promise.reject(new Error("a failed load was remembered"))).catch(() => {});
same("shared load", await Promise.all([1, 2].map((n) => cache.getOrLoad("a", later(n)))), [1, 1]);
same("loaded value", cache.get("a"), 1);

start();
let old = cache.getOrLoad("a", later("old"));
cache.set("a", "new");
same("set during a load", [await old, cache.get("a")], ["old", "new"]);

start();
old = cache.getOrLoad("a", later("old"));
cache.delete("a");
let finish;
const pending = new Promise((resolve) => {
  finish = resolve;
});
const fresh = cache.getOrLoad("a", () => pending);
same("delete during a load", [await old, cache.has("a")], ["old", false]);
const joined = cache.getOrLoad("a", later("third"));
finish("new");
same("load after a detached one", [await fresh, await joined, cache.get("a")], ["new", "new", "new"]);
pass();
