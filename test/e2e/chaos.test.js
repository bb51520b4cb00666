// Random trees of spawns, yields, sends, kills, time-outs and crashes. A seed fixes what each session does at each
// step and when the trouble comes; the order in which the sessions get there is the real process's own.
import { expect, test } from "vitest";
import { diceOf } from "../support/dice.js";
import { call, calls, never, spawn, times } from "../support/model.js";
import { inStore } from "../support/store.js";
import { world } from "../support/world.js";

const SEEDS = Number(process.env.CHAOS_SEEDS ?? 6);
const LIMITS = { maxSpawnDepth: 3, maxConcurrent: 2, maxChildrenPerAgent: 3 };
const CONFIG = {
  agents: { defaults: { subagents: LIMITS }, list: [{ id: "ops" }] },
  tools: { agentToAgent: { enabled: true, allow: ["*"] } },
};

/** The store itself notes each moment at which a limit is broken. What a dead process left running holds no slot. */
const WATCHDOGS = `
  create table broken (rule text);
  create trigger slots after update on runs
    when (select count(*) from runs join scopes on scopes.id = scope_id
      where state = 'running' and depth > 0 and owner = (select owner from scopes where id = new.scope_id)) > ${LIMITS.maxConcurrent}
    begin insert into broken values ('maxConcurrent'); end;
  create trigger children after insert on runs
    when (select count(*) from runs where parent_key = new.parent_key and state <> 'ended') > ${LIMITS.maxChildrenPerAgent}
      or (select count(*) from runs where session_key = new.session_key and state <> 'ended') > 1
      or new.depth > ${LIMITS.maxSpawnDepth}
    begin insert into broken values ('children, depth or one run at a time'); end`;

function agents(roll) {
  return ({ task: name, tools, body }) => {
    const step = body.messages.filter(({ role }) => role === "assistant").length;
    const pick = (what, ...options) => options[roll(options.length, name, step, what)];
    const isTop = tools.includes("sessions_send");
    const child = (index) => {
      const hangs = roll(8, name, step, index) === 0;
      const timeout = hangs ? 0.2 : pick(`timeout${index}`, 0, 0, 0, 0, 0.5);
      return spawn(`${hangs ? "hung" : name}.${step}${index}`, {
        runTimeoutSeconds: timeout,
        mode: pick("mode", "run", "session"),
      });
    };
    const spawns = calls(...Array.from({ length: pick("count", 1, 2, 4) }, (_, index) => child(index)));
    const wait = call("sessions_yield", { until: pick("until", "all", "any") });
    const target = pick("target", { agentId: name === "ops" ? "main" : "ops" }, { label: `${name}.00` });
    const send = call("sessions_send", {
      ...target,
      message: "do ops",
      timeoutSeconds: pick("patience", 0, 0.05, 600),
    });

    if (name.startsWith("hung")) return never();
    if (isTop) return step === 0 ? spawns : step < 9 ? pick("move", spawns, wait, wait, send, send, "said") : "said";
    if (tools.includes("sessions_spawn") && step < 3)
      return pick("move", spawns, spawns, wait, "answered", { status: 401 });
    return pick("end", "answered", "answered", "answered", "ANNOUNCE_SKIP", { status: 401 });
  };
}

/** Now and then a crash, or a person at another terminal, until the work has settled. */
async function makeTrouble(w, roll) {
  let running = w.muster("agent", "-m", "do boss");
  for (let round = 0; round < 5; round++) {
    const due = w.model.requests.length + 1 + roll(12, "due", round);
    await expect.poll(() => w.model.requests.length >= due || running.hasEnded, { interval: 2 }).toBe(true);
    const command = [undefined, undefined, undefined, "kill", "steer", "send"][roll(6, "trouble", round)];
    if (command)
      await w.say(`/subagents ${command} ${1 + roll(3, "whom", round)}${command === "kill" ? "" : " go on"}`).ended;
    else {
      await running.kill();
      running = w.muster("resume");
    }
  }
  await running.ended;
  await w.muster("resume").exits(0);
}

test.each(Array.from({ length: SEEDS }, (_, seed) => seed + 1))(
  "seed %i: each announce comes once, limits hold, and nothing is left waiting",
  async (seed) => {
    const roll = diceOf(seed);
    const w = await world(agents(roll), CONFIG);
    await w.muster("sessions").exits(0);
    inStore(w, WATCHDOGS);
    await makeTrouble(w, roll);

    expect(inStore(w, "select * from broken")).toEqual([]);
    expect(w.model.requests.filter(({ isMalformed }) => isMalformed)).toEqual([]);
    expect(inStore(w, "select * from runs where state <> 'ended'")).toEqual([]);
    expect(inStore(w, "select * from sends where is_open = 1")).toEqual([]);
    expect(inStore(w, `select * from inbox where message <> '{"kind":"silence"}'`)).toEqual([]);

    const runs = inStore(w, "select * from runs").map((run) => ({ ...run, ...JSON.parse(run.outcome) }));
    const children = inStore(w, "select * from sessions where parent_key is not null");
    expect(children.length).toBeGreaterThan(0);
    for (const { key, parent_key } of children) {
      const parents = runs.filter((run) => run.session_key === parent_key);
      const said = inStore(
        w,
        `select entry from entries where session_id = '${parents[0].session_id}' and entry like '{"role":"user"%'`,
      );
      const announces = times(said.map(({ entry }) => entry).join(), `Session: ${key} (`);
      const owed = runs.filter(
        (run) => run.session_key === key && run.kind.includes("subagent") && run.result !== "ANNOUNCE_SKIP",
      );
      // A sub-agent that fails takes its children with it, and reads no more.
      const hasFailed = parents.some(({ depth, status }) => depth > 0 && status !== "success");
      if (hasFailed) expect(announces).toBeLessThanOrEqual(owed.length);
      else expect(announces, key).toBe(owed.length);
    }
  },
);
