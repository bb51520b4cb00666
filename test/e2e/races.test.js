// Each race is played in a fixed order: the model's answers are held, or the process is frozen, until the other side has moved.
import { expect, test } from "vitest";
import { oneMachine } from "../support/cluster.js";
import { calls, cast, gate, never, spawn, times, YIELD } from "../support/model.js";
import { freeze, inStore } from "../support/store.js";
import { task, world } from "../support/world.js";

const limits = (subagents) => ({ agents: { defaults: { subagents } } });
const heard = (w, name = "boss") => w.model.last(name).user.match(/Status: \w+/g);

const runsAre = (w, state, count) =>
  expect.poll(() => inStore(w, `select count(*) as count from runs where state = '${state}'`)[0].count).toBe(count);

test("a kill that commits before a completion wins, and one that comes after it changes nothing", async () => {
  const late = gate();
  const w = await world(cast({ boss: [calls(spawn("early"), spawn("late")), YIELD], late: () => late }));
  const running = w.say("do boss");
  await w.asked(4);
  await runsAre(w, "ended", 1);
  await freeze(w, running);
  late.open("too late");
  await w.slash("/subagents kill late");
  await w.slash("/subagents kill early");
  running.kill("SIGCONT");
  await running.exits(0);
  expect(heard(w)).toEqual(["Status: success", "Status: killed"]);
  expect(inStore(w, "select count(*) as count from entries where entry like '%too late%'")[0].count).toBe(0);
});

test.each([
  ["a result", "Status: success"],
  ["ANNOUNCE_SKIP", "nothing to report"],
])("a child that ends with %s before its parent yields still counts", async (answer, news) => {
  const w = await world(
    cast({ boss: [calls(spawn("kid")), () => runsAre(w, "ended", 1).then(() => YIELD)], kid: [answer] }),
  );
  await w.say("do boss").exits(0);
  expect(w.model.of("boss").map(({ user }) => times(user, news))).toEqual([0, 0, 1]);
});

oneMachine("a crash between a result and its announce repeats no call and loses no announce", async () => {
  const kid = gate();
  const w = await world(cast({ boss: [calls(spawn("kid")), YIELD], kid: () => kid }));
  const running = w.muster("agent", "-m", "do boss");
  await w.asked(3);
  await runsAre(w, "waiting", 1);
  // The answer is stored. The transaction that ends the run fails at its last write, and then the process dies.
  inStore(w, "create trigger crash before insert on inbox begin select raise(abort, 'crash'); end");
  inStore(w, "create trigger gone before update on scopes begin select raise(abort, 'crash'); end");
  kid.open("the result");
  expect((await running.exits(1)).stderr).toContain("crash");
  expect(inStore(w, "select count(*) as count from entries where entry like '%the result%'")[0].count).toBe(1);
  inStore(w, "drop trigger crash; drop trigger gone");
  await w.muster("resume").exits(0);
  expect([heard(w), w.model.of("kid").length]).toEqual([["Status: success"], 1]);
});

test("an answer that comes after the time-out is not heard", async () => {
  const late = gate();
  const w = await world(
    cast({
      boss: [calls(spawn("kid", { runTimeoutSeconds: 1 })), YIELD, () => late.open("too late") ?? "finished"],
      kid: () => late,
    }),
  );
  await w.say("do boss").exits(0);
  expect(heard(w)).toEqual(["Status: timeout"]);
  expect(inStore(w, "select count(*) as count from entries where entry like '%too late%'")[0].count).toBe(0);
});

test("/new before a delivery puts the announces into the fresh transcript", async () => {
  const late = gate();
  const w = await world(cast({ boss: [calls(spawn("early"), spawn("late")), YIELD], late: () => late }));
  const running = w.say("do boss");
  await w.asked(4);
  await runsAre(w, "ended", 1);
  await runsAre(w, "waiting", 1);
  await w.slash("/new");
  late.open("late is done");
  await running.exits(0);
  expect(w.model.requests).toHaveLength(5);
  expect(w.model.requests.at(-1).user.match(/do boss|\w+ is done/g)).toEqual(["early is done", "late is done"]);
});

test.each([
  ["answers", "too early", ["Status: success"], "success"],
  ["fails", { status: 401 }, ["Status: error"], "killed"],
  ["times out in a yield", YIELD, ["Status: timeout"], "killed"],
])("a parent that %s before its descendants leaves none behind", async (_, answer, news, fate) => {
  const isAnswered = fate === "success";
  const worker = () => (isAnswered ? runsAre(w, "waiting", 2).then(() => "worked") : never());
  const lead = spawn("lead", { runTimeoutSeconds: answer === YIELD ? 3 : 0 });
  const w = await world(
    cast({ boss: [calls(lead), YIELD], lead: [calls(spawn("worker")), answer], worker }),
    limits({ maxSpawnDepth: 2 }),
  );
  await w.say("do boss").exits(0);
  expect([heard(w), w.model.last("boss").user.includes("too early")]).toEqual([news, false]);
  expect((await w.muster("sessions", "--json").exits(0))[0]).toMatchObject({ label: "worker", state: fate });
});

test("twenty children that end in one tick wake their parent once, and do not overflow it", async () => {
  const all = gate();
  const kids = Array.from({ length: 20 }, (_, i) => spawn(`k${i}`));
  const w = await world(
    (request) => (request.task === "boss" ? cast({ boss: [calls(...kids, spawn("one-more")), YIELD] })(request) : all),
    limits({ maxChildrenPerAgent: 20, maxConcurrent: 20 }),
  );
  const running = w.say("do boss");
  await w.asked(22);
  await runsAre(w, "waiting", 1);
  all.open("长".repeat(50_000));
  await running.exits(0);
  const { user, results } = w.model.last("boss");
  expect([w.model.of("boss").length, heard(w).length, times(user, "cut here"), results[20]]).toEqual([
    3,
    20,
    20,
    expect.stringContaining("forbidden"),
  ]);
  expect(Buffer.byteLength(user)).toBeLessThan(32_000);
});

test("two processes that resume one home run nothing twice", async () => {
  const held = gate();
  const w = await world(cast({ boss: [calls(spawn("kid")), YIELD], kid: [never, () => held], a: [never, () => held] }));
  const crashed = [w.say("do boss"), w.run([task("a")])];
  await w.asked(4);
  await runsAre(w, "waiting", 1);
  await Promise.all(crashed.map((running) => running.kill()));
  const resumed = [w.muster("resume"), w.muster("resume")];
  await w.asked(6);
  held.open("ok");
  await Promise.all(resumed.map((running) => running.exits(0)));
  expect([heard(w), ...["boss", "kid", "a"].map((name) => w.model.of(name).length)]).toEqual([
    ["Status: success"],
    3,
    2,
    2,
  ]);
});
