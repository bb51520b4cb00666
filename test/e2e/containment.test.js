// An error that no run can be failed with pauses its own project or conversation, and loses nothing.
import fs from "node:fs";
import { expect, test } from "vitest";
import { isCluster } from "../support/cluster.js";
import { gateway } from "../support/gateway.js";
import { call, calls, cast, never, spawn, YIELD } from "../support/model.js";
import { statuses, task, world } from "../support/world.js";

const CHAIN = [task("long"), task("next", ["long"])];
const PAUSED = /paused this work.*ENOTDIR/;

/** Whoever reads the result of `long` has to save it in a file first, and a file is where that one's folder would be. */
async function worldWithFault(scripts, config) {
  const w = await world(cast({ long: ["word ".repeat(200_000)], ...scripts }), config);
  const inTheWay = w.write(isCluster ? "work/.muster-cluster/texts" : ".muster/texts", "");
  return { ...w, mend: () => fs.rmSync(inTheWay) };
}

test("the command says why it has stopped, and resume does not pay for the last answer again", async () => {
  const w = await worldWithFault();
  const running = await w.run(CHAIN).ended;
  expect([running.code, running.stderr]).toEqual([1, expect.stringMatching(PAUSED)]);
  w.mend();
  expect(statuses(await w.muster("resume", "p", "--json").exits(0))).toEqual({ long: "done", next: "done" });
  expect(w.model.of("long")).toHaveLength(1);
});

test("a gateway goes on with other work when the end of a wait meets the error", async () => {
  const scripts = { waiter: [calls(spawn("child"), ...YIELD.calls)], child: [never] };
  const w = await worldWithFault(scripts, { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } });
  const api = await gateway(w);
  const events = await api.events();
  const waiter = task("waiter", [], { timeoutSeconds: 3, onFailure: "skip" });
  const tasks = [task("long"), waiter, task("next", ["long", "waiter"])];
  await api.post("/v1/projects", { plan: { project: "p", retryLimit: 0, tasks } });
  await expect.poll(() => events.find(({ type }) => type === "notice")?.text).toMatch(PAUSED);
  await api.post("/v1/projects", { plan: { project: "other", tasks: [task("a")] } });
  await api.reaches("other", "completed");

  w.mend();
  await api.post("/v1/projects/p/resume");
  await api.reaches("p", "completed");
});

test("a conversation whose turn could not begin reads its child's result after resume", async () => {
  const w = await worldWithFault({ talk: [calls(spawn("long"), ...YIELD.calls), "I have read it"] });
  const talking = await w.say("do talk").ended;
  expect([talking.code, talking.stderr]).toEqual([1, expect.stringMatching(PAUSED)]);
  w.mend();
  expect(await w.muster("resume", "--json").exits(0)).toMatchObject([{ reply: "I have read it" }]);
});

test("the chat that dispatched a project is told of the pause, and goes on", async () => {
  const dispatch = call("team_dispatch", { plan: { project: "p", tasks: CHAIN } });
  const w = await worldWithFault({ talk: [dispatch, YIELD, "It is paused"] });
  expect((await w.say("do talk").exits(0)).reply).toBe("It is paused");
  expect(w.model.last("talk").latest).toMatch(PAUSED);
});
