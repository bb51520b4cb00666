import fs from "node:fs";
import { expect, test } from "vitest";
import { isCluster, oneMachine } from "../support/cluster.js";
import { call, exec, gate, inTurn, never } from "../support/model.js";
import { serve } from "../support/server.js";
import { freeze, inStore } from "../support/store.js";
import { isAlive, statuses, task, world } from "../support/world.js";

const HANG = "echo x >> log; sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait";
const hasEnded = (w) => expect.poll(() => isAlive(w.read("dir/pid"))).toBe(false);

async function hanging(w, tasks = [task("a")]) {
  const running = w.run(tasks, { retryLimit: 0 });
  await expect.poll(() => w.has("dir/pid")).toBe(true);
  return running;
}

test.each(isCluster ? ["SIGKILL"] : ["SIGKILL", "SIGINT", "SIGTERM"])(
  "after %s a run goes on in the middle of an answer, and repeats nothing",
  async (signal) => {
    const calls = ["echo before >> log", HANG, "echo after >> log"].flatMap((command) => exec(command).calls);
    const w = await world(inTurn({ calls }));
    const running = await hanging(w);
    await running.kill(signal);
    if (signal !== "SIGKILL") await running.exits(130);
    await hasEnded(w);
    if (!isCluster) expect((await w.status()).tasks[0].waitingOn).toEqual({ reason: "resume" });

    const [project] = await w.muster("resume", "--json").exits(0);
    expect([w.read("dir/log"), w.model.requests.length, project.tasks[0].retries]).toEqual([
      "before\nx\nafter\n",
      2,
      0,
    ]);
    expect(w.results()[1]).toContain("outcome is unknown");
    expect(project.deliverables.map(({ path }) => path)).toEqual(["log", "pid"]);
    if (!isCluster) expect(fs.readdirSync(w.at(".muster/locks"))).toEqual([]);
  },
);

test("the time for which nobody was running does not count against a task", async () => {
  const w = await world(inTurn(never));
  const running = w.run([task("a", [], { timeoutSeconds: 60 })], { retryLimit: 0 });
  await w.asked(1);
  await running.kill();
  inStore(w, "update runs set deadline_at = deadline_at - 3600000, touched_at = touched_at - 3600000");
  expect((await w.muster("resume", "p", "--json").exits(0)).tasks[0].result).toBe("finished");
});

test("a run that is cut off five times without progress fails", async () => {
  const w = await world(never);
  for (let cut = 1; cut <= 5; cut++) {
    const running = cut === 1 ? w.run([task("a")], { retryLimit: 0 }) : w.muster("resume", "p");
    await w.asked(cut);
    await running.kill();
  }
  expect((await w.muster("resume", "p", "--json").exits(1)).tasks[0].error).toContain("Cut off 5 times");
});

test("a request that was being planned is taken up too", async () => {
  const planner = inTurn(never, call("submit_plan", { project: "p", tasks: [task("a")] }));
  const w = await world((request) => (request.task ? "ok" : planner(request)));
  const running = w.muster("run", "a haiku", "--dir", "dir");
  await w.asked(1);
  await running.kill();
  expect(await w.muster("resume", "--json").exits(0)).toMatchObject([
    { goal: "a haiku", dir: w.at("dir"), status: "completed" },
  ]);
});

test("a second resume follows the first, and takes over when that dies", async () => {
  const w = await world(inTurn(never));
  const first = w.run([task("a")]);
  await w.asked(1);
  const second = w.muster("resume", "p");
  await expect.poll(() => second.stderr).toContain("Following");
  expect(w.model.requests).toHaveLength(1);
  await first.kill();
  expect((await second.exits(0)).stdout).toContain("finished");
});

test("cancel ends the processes of a project that another terminal drives", async () => {
  const w = await world(({ task }) => (task === "a" ? "kept" : exec(HANG)));
  const running = await hanging(w, [task("a"), task("b", ["a"]), task("c", ["b"])]);
  await w.muster("cancel", "p").exits(0);
  expect(statuses(await running.exits(1))).toEqual({ a: "done", b: "cancelled", c: "cancelled" });
  await hasEnded(w);
  await w.muster("resume", "p").exits(1);
  await w.muster("cancel", "p").exits(0);
});

oneMachine("cancel closes a project whose process has died", async () => {
  const w = await world(inTurn(exec(HANG)));
  await (await hanging(w)).kill();
  expect(await w.muster("cancel", "p", "--json").exits(0)).toMatchObject({
    status: "cancelled",
    finalMessage: expect.stringContaining("log"),
  });
  expect([w.has(".muster/workspace/tasks/done/p.json"), w.model.requests.length]).toEqual([true, 1]);
});

test("an answer that arrives with a cancel does not count", async () => {
  const late = gate();
  const w = await world(() => late);
  const running = w.run([task("a")]);
  await w.asked(1);
  await freeze(w, running);
  await w.muster("cancel", "p").exits(0);
  late.open(exec("touch ran"));
  running.kill("SIGCONT");
  expect([statuses(await running.exits(1)), w.has("dir/ran")]).toEqual([{ a: "cancelled" }, false]);
});

test("several commands can open a new home at once, and each gets a name of its own", async () => {
  const w = await world();
  const file = w.write("same.json", { tasks: [task("a")] });
  const projects = await Promise.all([1, 2, 3, 4].map(() => w.muster("run", "--plan", file, "--json").exits(0)));
  expect(projects.map(({ dir }) => dir).sort()).toEqual(
    ["same", "same-2", "same-3", "same-4"].map((name) => w.at(`work/${name}`)),
  );
});

oneMachine("resume sends the report that a crash has left, though the project is over", async () => {
  const webhook = await serve((_, response) => webhook.requests.length > 1 && response.end());
  const w = await world(undefined, { notifyPolicy: "project-complete", channels: { webhook: { url: webhook.url } } });
  const running = w.run([task("a")]);
  await expect.poll(() => webhook.requests.length).toBe(1);
  await running.kill();
  await w.muster("resume").exits(0);
  expect(webhook.requests.map(({ body }) => body)).toEqual(Array(2).fill(webhook.requests[0].body));
});
