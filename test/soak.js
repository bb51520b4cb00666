// `npm run soak`: `kill -9` of real processes, while the model stalls, rate-limits and talks nonsense. The seed fixes when
// each kill is due and what goes wrong with each call; where the process has got to by then is its own.
// Then outages of minutes, and a machine that sleeps. SOAK_KILLS, SOAK_OUTAGES and SOAK_SEED set how many and which.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { diceOf } from "./support/dice.js";
import { call, never } from "./support/model.js";
import { CAPS, configFor, expectDelivered, PLAN, rowsIn, stepOf, storedSteps, team } from "./support/ordeal.js";
import { sendEvents, serve } from "./support/server.js";
import { freeze, inStore } from "./support/store.js";
import { world } from "./support/world.js";

const KILLS = Number(process.env.SOAK_KILLS ?? 1000);
const OUTAGES = Number(process.env.SOAK_OUTAGES ?? 3);
const SEED = process.env.SOAK_SEED ?? 1;
const KILLS_IN_A_BATCH = 50;
const LONGEST_LIFE_MS = 1500;

const FAULTS = {
  stall: never,
  "rate limit": () => ({ status: 429, headers: { "retry-after-ms": "50" } }),
  "server error": () => ({ status: 503 }),
  "broken stream": () => ({
    raw(response) {
      sendEvents(response, [{ choices: [{ delta: { content: "half an ans" } }] }]);
      response.end("data: {not json\n\n");
    },
  }),
};
const NONSENSE = {
  "empty answer": () => ({ text: "" }),
  "unknown tool": () => call("瞬间移动", { to: "the moon" }),
  "broken arguments": () => call("write", '{"path": "code.txt", "cont'),
  "call as text": () => ({ text: '<tool_call>{"name": "read", "arguments": {"path": "x"}}</tool_call>' }),
};

const tally = {};
const count = (what) => Object.assign(tally, { [what]: (tally[what] ?? 0) + 1 });

/** A step fails at most once, and only every other one may be nonsense. So no attempt has a reason to fail. */
function unreliable(roll) {
  const asked = new Set();
  return (request) => {
    const step = stepOf(request);
    const place = [request.task, step.split("-")[2]];
    const troubles = asked.has(step) ? {} : { ...FAULTS, ...(place[1] % 2 === 0 && NONSENSE) };
    asked.add(step);
    const [kind, trouble] = Object.entries(troubles)[roll(20, ...place)] ?? [];
    if (!trouble) return team(request);
    count(kind);
    return kind in NONSENSE ? { ...trouble(), reasoning: step } : trouble();
  };
}

/** A run that is cut off five times in a row fails, as it should. So after three, it is left to make progress. */
const isAtRisk = (w) => rowsIn(w, "runs").some(({ state, crashes }) => state !== "ended" && crashes >= 3);

/** A fifth of the kills come at any time from the start, and the others soon after a call to the model. */
async function untilDue(w, running, roll) {
  const isOver = () => running.hasEnded;
  await expect.poll(() => !isOver() && isAtRisk(w), { timeout: 60_000 }).toBe(false);
  if (roll(5, "kind") === 0) return sleep(roll(700, "ms"));
  const [due, end] = [w.model.requests.length + 1 + roll(2, "calls"), Date.now() + LONGEST_LIFE_MS];
  while (!isOver() && w.model.requests.length < due && Date.now() < end) await sleep(1);
  return sleep(roll(60, "ms"));
}

/** Sees one project through, with at most this many kills. Gives how many there were. */
async function ordeal(roll, maxKills) {
  const webhook = await serve((_, response) => response.end());
  const models = { providers: { test: { timeoutSeconds: 1 } } };
  const w = await world(unreliable(roll), { ...configFor(webhook), models });
  const RESUME = ["resume", "p"];
  /** What a person does after each exit code. */
  const NEXT = {
    1: [...RESUME, "--max-tokens", CAPS[1]],
    2: ["run", "--plan", w.write("p.json", PLAN), "--dir", w.at("dir"), "--max-tokens", CAPS[0]],
    3: ["approve", "p", "look"],
  };
  let [kills, args] = [0, NEXT[2]];
  for (let life = 0; args; life++) {
    expect(life, "The project gets nowhere").toBeLessThan(200);
    const dice = (sides, what) => roll(sides, life, what);
    const [finished, asked] = [storedSteps(w), w.model.requests.length];
    const isGateway = kills < maxKills && args === RESUME && !isAtRisk(w) && dice(5, "who") === 0;
    const running = isGateway ? w.muster("gateway", "--port", "0") : w.muster(...args, "--json");
    if (kills < maxKills) await untilDue(w, running, dice).then(() => running.kill());
    await expect.poll(() => running.hasEnded, { timeout: 60_000 }).toBe(true);
    expect(running.stderr).not.toMatch(/^\s+at .*:\d+/m);
    // A request that the last process had sent can still arrive, but its step was not stored.
    const repeated = w.model.requests.slice(asked).filter((request) => finished.includes(stepOf(request)));
    expect(repeated.map(({ task }) => task)).toEqual([]);
    expect(storedSteps(w)).toEqual(expect.arrayContaining(finished));
    const errors = rowsIn(w, "runs").flatMap(({ outcome }) => JSON.parse(outcome)?.error ?? []);
    expect(errors.filter((error) => !/the bank is closed|is sent back/.test(error))).toEqual([]);
    if (running.code === null) {
      kills++;
      count(isGateway ? "kills of a gateway" : "kills of a command");
    }
    args = running.code === null ? RESUME : NEXT[running.code];
  }
  expectDelivered(w, await w.status(), webhook.requests);
  expect(inStore(w, "select * from pragma_integrity_check")).toEqual([{ integrity_check: "ok" }]);
  count("projects delivered");
  return kills;
}

const batches = Array.from({ length: Math.ceil(KILLS / KILLS_IN_A_BATCH) }, (_, batch) => batch);
test.for(batches)(`seed ${SEED}, batch %i: each project is delivered`, { timeout: 900_000 }, async (batch) => {
  let left = Math.min(KILLS_IN_A_BATCH, KILLS - batch * KILLS_IN_A_BATCH);
  for (let project = 0; left > 0; project++) left -= await ordeal(diceOf([SEED, batch, project]), left);
});

const TIMEOUT_SECONDS = 30;
const outages = Array.from({ length: OUTAGES }, (_, outage) => outage);

test.for(outages)(
  `seed ${SEED}, outage %i: neither it nor sleep uses an attempt`,
  { timeout: 900_000 },
  async (outage) => {
    const roll = diceOf([SEED, "outage", outage]);
    const [downAtCall, sleepAtCall] = [1 + roll(12, "down"), 1 + roll(12, "sleep")];
    const downMs = 120_000 + roll(60_000, "length");
    let [running, backAt, answered] = [undefined, undefined, 0];

    async function sleepMachine() {
      await freeze(w, running);
      await sleep(2000 * TIMEOUT_SECONDS);
      process.kill(running.pid, "SIGCONT");
      count("sleeps of a minute");
    }
    async function script(request) {
      if (answered + 1 === downAtCall) backAt ??= Date.now() + downMs;
      if (Date.now() < backAt) {
        count("calls in an outage");
        return Object.values(FAULTS)[roll(4, w.model.requests.length)]();
      }
      if (++answered === sleepAtCall) await sleepMachine();
      return team(request);
    }
    const webhook = await serve((_, response) => response.end());
    const w = await world(script, { ...configFor(webhook), models: { providers: { test: { timeoutSeconds: 10 } } } });
    const tasks = PLAN.tasks.map((task) => ({ ...task, ...(!task.type && { timeoutSeconds: TIMEOUT_SECONDS }) }));

    running = w.run(tasks, { project: "p" }, "--max-tokens", CAPS[1]);
    await expect.poll(() => Date.now() > backAt - downMs / 2, { timeout: 400_000 }).toBe(true);
    await running.kill();
    running = w.muster("resume", "p", "--json");
    await running.exits(3);
    running = w.muster("approve", "p", "look", "--json");
    // It counts the runs of each task, so it fails if an attempt has been used.
    expectDelivered(w, await running.exits(0), webhook.requests);
    count("outages of minutes");
  },
);

afterAll(() => console.table(tally));
