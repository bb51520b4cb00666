// What has been acknowledged to the outside is on the disk first. Triggers note how each commit is synced.
import fs from "node:fs";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/backend.ts";
import { loadConfig } from "../../src/config/config.ts";
import { gateway } from "../support/gateway.js";
import { overGateway } from "../support/mcp-client.js";
import { serve } from "../support/server.js";
import { inStore } from "../support/store.js";
import { cluster } from "../support/workers.js";
import { checkpoint, task, world } from "../support/world.js";

async function storeOf(w) {
  const store = await openStore(await loadConfig(w.env));
  onTestFinished(() => store.close());
  return store;
}

/** Each is a kind of write, and the label for it. */
const WATCHED = {
  "insert on projects": "'submitted'",
  "update on tasks when new.state ->> 'status' = 'done' and old.state ->> 'status' != 'done'": "new.id || ' done'",
  "insert on jobs": "'job added'",
  "delete on jobs": "'job removed'",
  "update of owner on outbox when new.owner is not null": "'sending'",
};

test("each front's change is synced, as is the store before a message leaves, and a task's commit is not", async () => {
  const webhook = await serve((_, response) => response.end());
  const w = await world(undefined, { notifyPolicy: "project-complete", channels: { webhook: { url: webhook.url } } });
  const home = await (await import("../../dist/index.js")).openHome({ env: w.env });
  onTestFinished(home.close);
  inStore(w, "create table seen (label text, level integer)");
  for (const [index, [write, label]] of Object.entries(WATCHED).entries()) {
    const note = `insert into seen select ${label}, synchronous from pragma_synchronous`;
    inStore(w, `create trigger seen_${index} after ${write} begin ${note}; end`);
  }
  const fronts = ["command", "library", "api", "repeatable", "mcp", "slash"];
  await w.run([task("work"), ...fronts.map((id) => checkpoint(id, ["work"]))]).exits(3);
  await w.muster("approve", "p", "command").exits(3);
  await home.decide("p", { type: "approve", taskId: "library" });
  await home.close();
  await w.muster("cron", "add", "--name", "job", "--every", "1d", "--message", "hello").exits(0);
  const g = await gateway(w, "--port", "0", "--allow-approvals");
  await g.post("/v1/projects/p/tasks/api/approve");
  await g.request("POST", "/v1/projects/p/tasks/repeatable/approve", {}, { "idempotency-key": "once" });
  await (await overGateway(g)).call("approve", { project: "p", task: "mcp" });
  await w.slash("/approve p slash");
  await g.request("DELETE", "/v1/cron/job");
  await expect.poll(() => webhook.requests.length).toBeGreaterThan(0);

  const labelsWhere = (condition) =>
    inStore(w, `select distinct label from seen where ${condition} order by label`).map(({ label }) => label);
  const acknowledged = ["submitted", "job added", "job removed", "sending", ...fronts.map((id) => `${id} done`)];
  expect(labelsWhere("level = 2")).toEqual(acknowledged.sort());
  expect(labelsWhere("level < 2")).toEqual(["work done"]);
});

test("on SQLite a synced commit that changes no row still writes, since only a write syncs those before it", async () => {
  const w = await world();
  const store = await storeOf(w);
  const journalBytes = () => fs.statSync(w.at(".muster/muster.db-wal")).size;
  const before = journalBytes();
  await store.transactSynced(() => {});
  expect(journalBytes()).toBeGreaterThan(before);
});

test("on PostgreSQL a synced commit waits for the disk even if the server is set not to", async (context) => {
  const w = await cluster(context);
  inStore(w, `alter database ${w.env.MUSTER_STORE_URL.split("/").at(-1)} set synchronous_commit = off`);
  const store = await storeOf(w);
  // A deferred trigger runs within the commit.
  inStore(
    w,
    `create table seen (position serial, level text);
    create function note() returns trigger language plpgsql as
      $$ begin insert into seen (level) values (current_setting('synchronous_commit')); return null; end $$;
    create constraint trigger note after insert or update on commits initially deferred for each row execute function note()`,
  );
  await store.transactSynced(() => {});
  await store.transact(() => {});
  const { rows } = await sql`select level from seen order by position`.execute(store.db);
  expect(rows.map(({ level }) => level)).toEqual(["local", "off"]);
});
