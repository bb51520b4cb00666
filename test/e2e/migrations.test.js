// What a release has stored opens whole in this one.
import fs from "node:fs";
import { expect, test } from "vitest";
import { isCluster } from "../support/cluster.js";
import { query } from "../support/postgres.js";
import { inStore } from "../support/store.js";
import { statuses, world } from "../support/world.js";

async function worldFrom(version, script) {
  const w = await world(script);
  const file = new URL(`../fixtures/store-v${version}.${isCluster ? "postgres" : "sqlite"}.sql`, import.meta.url);
  const dump = fs.readFileSync(file, "utf8").replaceAll("{{root}}", w.root);
  if (isCluster) await query(w.env.MUSTER_STORE_URL, `drop schema muster cascade;\n${dump}`);
  else inStore(w, `pragma foreign_keys = off;\n${dump}`);
  return w;
}

test("a store of version 4 keeps its projects, its spending and its conversations", async () => {
  const w = await worldFrom(4, () => "ok");
  expect(await w.status("old")).toMatchObject({ status: "completed", usage: { inputTokens: 100, outputTokens: 10 } });
  const blocked = await w.status();
  expect(blocked.blockedReason).toContain("95,120 of 100,000 tokens");
  expect(blocked.tasks[1].waitingOn).toEqual({ reason: "cap" });
  const spent = "select tokens from budgets join projects on projects.id = budgets.id where name = 'old'";
  expect(inStore(w, spent)).toEqual([{ tokens: 110 }]);

  const resumed = await w.muster("resume", "p", "--max-tokens", "1m", "--json").exits(0);
  expect(statuses(resumed)).toEqual({ a: "done", b: "done" });
  expect([w.model.requests.length, w.results().length]).toEqual([1, 1]);
  await w.say("Which word?").exits(0);
  expect(w.model.requests.at(-1).user).toContain("quince");
});
