// A crash at every commit. What `kill -9` leaves is the files as they are at that instant, and what the outside has seen.
// So one run is copied just before and just after each commit, and each copy is then put back and resumed.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { CompiledQuery, SqliteDriver } from "kysely";
import { expect, test, vi } from "vitest";
import * as built from "../../dist/index.js";
import * as source from "../../src/index.ts";
import {
  CAPS,
  configFor,
  expectDelivered,
  newsIn,
  PLAN,
  rowsIn,
  stepOf,
  storedSteps,
  team,
} from "../support/ordeal.js";
import { serve } from "../support/server.js";
import { inStore } from "../support/store.js";
import { folder, world } from "../support/world.js";

/** By another process, since to open the store's file would drop this one's locks on it. */
const copy = (from, to) => execFileSync("cp", ["-Rp", from, to]);

/** Calls `onCommit` on both sides of each commit that changes a row. It cannot see into the bundle. */
function watchCommits(onCommit) {
  const { commitTransaction } = SqliteDriver.prototype;
  let committed = 0;
  return vi.spyOn(SqliteDriver.prototype, "commitTransaction").mockImplementation(async (connection) => {
    const [{ count }] = (await connection.executeQuery(CompiledQuery.raw("select total_changes() as count"))).rows;
    if (count > committed) onCommit("before");
    await commitTransaction(connection);
    if (count > committed) onCommit("after");
    committed = count;
  });
}

/** What a person does, from wherever the project stands. */
async function seeThrough(w, { openHome }) {
  const home = await openHome({ env: w.env });
  try {
    const capped =
      "select scope_id from runs join scopes on scopes.id = scope_id where state = 'blocked' and owner is null";
    if (inStore(w, capped).length > 0) return await home.resume("p", { maxTokens: CAPS[1] });
    let project = await home.resume("p").catch((error) => {
      if (error.code !== "missing") throw error;
      return home.run({ plan: PLAN, dir: w.at("dir"), maxTokens: CAPS[0] });
    });
    if (project.status === "active") project = await home.decide("p", { type: "approve", taskId: "look" });
    return project.status === "blocked" ? await home.resume("p", { maxTokens: CAPS[1] }) : project;
  } finally {
    await home.close();
  }
}

test("after a crash on either side of any commit, the project ends the same", { timeout: 400_000 }, async () => {
  const webhook = await serve((_, response) => response.end());
  const w = await world(team, configFor(webhook));
  const [copies, crashes] = [folder(), []];
  const watching = watchCommits((side) => {
    const place = copies.at(String(crashes.length));
    copy(w.root, place);
    const name = `${side} commit ${1 + Math.floor(crashes.length / 2)}`;
    crashes.push({ name, place, asked: w.model.requests.length, posts: [...webhook.requests] });
  });
  expectDelivered(w, await seeThrough(w, source).finally(() => watching.mockRestore()), webhook.requests);
  const news = newsIn(webhook.requests);
  expect(news).toContain("report blocked");
  expect(crashes.length).toBeGreaterThan(100);

  for (const { name, place, asked, posts } of crashes) {
    fs.rmSync(w.root, { recursive: true });
    fs.renameSync(place, w.root);
    w.model.requests.length = webhook.requests.length = 0;
    const finished = storedSteps(w);
    const unsent = rowsIn(w, "outbox").map(({ id }) => `${id}-0`);
    try {
      const project = await seeThrough(w, built);
      expectDelivered(w, project, [...posts, ...webhook.requests]);
      expect(newsIn([...posts, ...webhook.requests])).toEqual(news);
      expect(w.model.requests.map(stepOf).filter((step) => finished.includes(step))).toEqual([]);
      const idsOf = (some) => some.map(({ headers }) => headers["idempotency-key"]);
      expect(idsOf(webhook.requests).filter((id) => idsOf(posts).includes(id) && !unsent.includes(id))).toEqual([]);
      // The cap has counted each call, even one whose answer was lost.
      const [{ tokens }] = inStore(w, "select sum(tokens) as tokens from budgets");
      expect(tokens).toBeGreaterThanOrEqual(110 * (asked + w.model.requests.length));
    } catch (error) {
      throw Object.assign(error, { message: `${name}: ${error.message}` });
    }
  }
  console.log(`Resumed from ${crashes.length} crashes, around ${crashes.length / 2} commits`);
});
