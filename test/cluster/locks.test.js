// What one scope's lock keeps out, and what it does not.
import { expect, test } from "vitest";
import { openStore } from "../../src/backend.ts";
import { loadConfig } from "../../src/config/config.ts";
import { saveScope } from "../../src/sessions/store/scopes.ts";
import { eventPage } from "../../src/store/event-log.ts";
import { flushEvents, recordNotice } from "../../src/store/events.ts";
import { templateUrl } from "../support/cluster.js";
import { gate } from "../support/model.js";
import { copyOf, postgresBin } from "../support/postgres.js";
import { inStore } from "../support/store.js";
import { folder, skip } from "../support/world.js";

/** Two stores stand for two processes. The first is inside a transaction on scope `a`, until `finish` is called. */
async function withOpenTransaction(context, work = () => {}) {
  if (!postgresBin()) skip(context, "needs PostgreSQL");
  const env = { HOME: folder().root, MUSTER_STORE_URL: await copyOf(templateUrl()) };
  const config = await loadConfig(env);
  const [first, second] = [await openStore(config), await openStore(config)];
  const [entered, held] = [gate(), gate()];
  context.onTestFinished(() => Promise.all([held.open(), first.close(), second.close()]));
  for (const id of ["a", "b"]) await first.transact((tx) => saveScope(tx, id, {}));
  const hold = async (tx) => {
    await work(tx);
    entered.open();
    await held;
  };
  const open = first.transact(hold, { lock: "a" });
  await entered;
  const waiters = "select pid from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
  return {
    second,
    isWaitedFor: () => expect.poll(() => inStore({ env }, waiters)).toHaveLength(1),
    finish: () => Promise.all([held.open(), open]),
  };
}

test("a transaction in another scope commits meanwhile, with its events", async (context) => {
  const { second, finish } = await withOpenTransaction(context, (tx) => recordNotice(tx, "a", "begun first"));
  await second.transact((tx) => recordNotice(tx, "b", "committed first"), { lock: "b" });
  await finish();
  expect((await eventPage(second.db, 0)).map(({ text }) => text)).toEqual(["committed first", "begun first"]);
});

test.for([
  ["in the same scope", { lock: "a" }, () => "done"],
  ["on the whole home", {}, () => "done"],
  ["that reaches into the scope from another", { lock: "b" }, (tx) => tx.requireScope("a") ?? "done"],
])("a transaction %s waits", async ([, options, work], context) => {
  const { second, isWaitedFor, finish } = await withOpenTransaction(context);
  const waiting = second.transact(work, options);
  await isWaitedFor();
  await finish();
  expect(await waiting).toBe("done");
});

test("no event is committed while one with a lower id is still to be", async (context) => {
  const numberAnEvent = (tx) => flushEvents(recordNotice(tx, "a", "lower") ?? tx);
  const { second, isWaitedFor, finish } = await withOpenTransaction(context, numberAnEvent);
  const waiting = second.transact((tx) => recordNotice(tx, "b", "higher"), { lock: "b" });
  await isWaitedFor();
  await Promise.all([finish(), waiting]);
  expect((await eventPage(second.db, 0)).map(({ text }) => text)).toEqual(["lower", "higher"]);
});
