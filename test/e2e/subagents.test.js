import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { oneMachine } from "../support/cluster.js";
import { answersIn, call, calls, cast, exec, gate, never, spawn, times, YIELD } from "../support/model.js";
import { KEY, task, world } from "../support/world.js";

const limits = (subagents, more) => ({ agents: { defaults: { subagents }, ...more } });
const statusesIn = (request) => answersIn(request).map(({ status }) => status);
const sessionTools = ({ tools }) => tools.filter((name) => /session|agents|dispatch/.test(name));

describe("spawning", () => {
  test("an announce says how the run ended, what it cost, and where its transcript is", async () => {
    const w = await world(
      cast({
        boss: [calls(spawn("good"), spawn("bad")), YIELD],
        good: ["Status: error, I say"],
        bad: [{ ...exec("echo halfway"), text: "Starting." }, { status: 401 }],
      }),
    );
    const { reply, usage, sessionKey } = await w.say("do boss").exits(0);
    expect([reply, sessionKey, usage.inputTokens]).toEqual(["finished", "agent:main:main", 500]);
    const { user } = w.model.last("boss");
    expect(user).toMatch(
      /"good"\nStatus: success\nRun time: [\d.]+ s\. Tokens: 100 in, 10 out\. Cost: unknown\.\nSession: agent:main:subagent:\S+ \(id /,
    );
    expect(user).toMatch(/"bad"\nStatus: error[\s\S]*401[\s\S]*partial[\s\S]*halfway/);
    const lines = fs
      .readFileSync(/"good"[\s\S]*?Transcript: ([^<]+)/.exec(user)[1], "utf8")
      .trim()
      .split("\n");
    expect(lines.map((line) => JSON.parse(line).role)).toEqual(["user", "assistant"]);
  });

  test("a refused or malformed call says what would work, and changes nothing", async () => {
    const refused = [
      [spawn("a", { agentId: "coder" }), "forbidden", "You may spawn: main, writer"],
      [spawn("a", { sandbox: "require" }), "forbidden", "without a sandbox"],
      [spawn("a", { agentId: "nobody" }), "error", "The team is"],
      [spawn("a", { model: "nope/x" }), "error", "no provider"],
      [spawn("a", { thread: true }), "error", 'mode: "session"'],
      [spawn("a", { to: "me" }), "error", "leave out: to"],
      [spawn("a", { task: " " }), "error", "at task"],
      [{ name: "sessions_spawn", input: "{" }, "error", "JSON"],
      [{ name: "subagents", input: { action: "kill" } }, "error", "only lists"],
      [YIELD.calls[0], "error", "Spawn one first"],
    ];
    const w = await world(
      cast({
        boss: [
          calls(...refused.map(([made]) => made), spawn("ok", { channel: "", agentId: null, colour: "red" })),
          YIELD,
        ],
      }),
      limits({ allowAgents: ["writer"] }),
    );
    await w.say("do boss").exits(0);
    const offer = w.model.of("boss")[0].body.tools.find((tool) => tool.function.name === "sessions_spawn");
    expect(offer.function.parameters.properties.agentId.enum).toEqual(expect.arrayContaining(["main", "writer"]));
    expect(answersIn(w.model.of("boss")[1])).toMatchObject([
      ...refused.map(([, status, hint]) => ({ status, error: expect.stringContaining(hint) })),
      { status: "accepted" },
    ]);
    expect(await w.muster("sessions", "--json").exits(0)).toMatchObject([
      { label: "ok", state: "success" },
      { label: "main", state: "idle" },
    ]);
  });

  test("a child runs on its requester's model and thinking, unless something nearer says otherwise", async () => {
    const w = await world(
      cast({
        boss: [
          calls(
            spawn("plain"),
            spawn("asked", { model: "test/asked", thinking: "high" }),
            spawn("own", { agentId: "coder" }),
          ),
          YIELD,
        ],
      }),
      limits({}, { list: [{ id: "coder", model: "test/codes" }] }),
    );
    await w.say("do boss", "--model", "test/flag", "--thinking", "LOW").exits(0);
    const settingsOf = (name) => `${w.model.last(name).model} ${w.model.last(name).body.reasoning_effort}`;
    expect(["boss", "plain", "asked", "own"].map(settingsOf)).toEqual([
      "flag low",
      "flag low",
      "asked high",
      "codes low",
    ]);
    await w.say("again").exits(0);
    expect(settingsOf("boss")).toBe("first undefined");
  });

  test("a fork gets the conversation, and each agent works in its own workspace unless --dir is given", async () => {
    const w = await world(({ user, results, tools }) => {
      if (!tools.includes("sessions_spawn"))
        return results.at(-1)?.includes("Wrote") ? "ok" : call("write", { path: "made", content: user });
      return (
        [call("read", { path: "." }), calls(spawn("kid", { context: "fork", agentId: "writer" })), YIELD][
          results.length
        ] ?? "finished"
      );
    });
    await w.say("do boss with a private remark").exits(0);
    expect(w.read(".muster/agents/writer/workspace/made")).toMatch(/private remark\ndo kid/);
    await w.say("do boss", "--session-key", "other", "--dir", "dir").exits(0);
    expect([w.has("dir/made"), w.model.requests.some(({ isMalformed }) => isMalformed)]).toEqual([true, false]);
  });

  test("five levels work on one slot, tools only narrow on the way down, and the last level cannot spawn", async () => {
    const level = (next, more) => [calls(spawn(next, more)), "I will wait", `${next} answered`];
    const w = await world(
      cast({
        boss: [calls(spawn("l1", { tools: { deny: ["exec"] } })), YIELD],
        l1: level("l2", { tools: { allow: ["*"] } }),
        l2: level("l3"),
        l3: level("l4"),
        l4: level("l5"),
      }),
      limits({ maxSpawnDepth: 5, maxConcurrent: 1 }),
    );
    await w.say("do boss").exits(0);
    expect(sessionTools(w.model.last("l4"))).toEqual([
      "sessions_spawn",
      "sessions_yield",
      "subagents",
      "sessions_list",
      "sessions_history",
    ]);
    expect(w.model.last("l5").tools).toEqual(["read", "write", "edit", "render", "process", "web_fetch"]);
    expect(answersIn(w.model.last("l4"))[0].childSessionKey).toMatch(/^agent:main(:subagent:[\w-]{36}){5}$/);
    expect(w.model.last("boss").user.match(/l\d answered|I will wait/g)).toEqual(["l2 answered"]);
  });

  test("a project's task can be an orchestrator, and pays for its children", async () => {
    const w = await world(cast({ a: [calls(spawn("helper")), YIELD] }), limits({ maxSpawnDepth: 2, maxConcurrent: 1 }));
    expect(await w.attempt()).toMatchObject({
      result: "finished",
      usage: { inputTokens: 400 },
      sessionKey: expect.stringMatching(/^agent:coder:subagent:[\w-]+$/),
    });
  });

  test("a top-level session gets its identity and all its files, and can be told to prefer delegating", async () => {
    const w = await world(
      undefined,
      limits({ delegationMode: "prefer" }, { list: [{ id: "ops", default: true, identity: { name: "小运" } }] }),
    );
    w.write(".muster/agents/ops/workspace/MEMORY.md", "REMEMBERED");
    expect((await w.say("do boss").exits(0)).sessionKey).toBe("agent:ops:main");
    expect(w.model.last("boss").system).toMatch(/小运[\s\S]*Delegate all work[\s\S]*REMEMBERED/);
    expect((await w.muster("agents", "--json").exits(0)).at(-1)).toMatchObject({
      id: "ops",
      name: "小运",
      model: "test/first",
      default: true,
    });
  });
});

describe("yielding", () => {
  test('"any" wakes at the first, and a time-out counts from the start, not the queue', async () => {
    const slow = gate();
    const boss = [
      calls(spawn("hung", { runTimeoutSeconds: 1.5 }), spawn("slow", { runTimeoutSeconds: 60 })),
      call("sessions_yield", { until: "any" }),
      () => slow.open("late") ?? YIELD,
    ];
    const w = await world(cast({ boss, hung: never, slow: () => slow }), limits({ maxConcurrent: 1 }));
    await w.say("do boss").exits(0);
    expect(w.model.of("boss").map(({ user }) => user.match(/Status: \w+/g)?.join())).toEqual([
      undefined,
      undefined,
      "Status: timeout",
      "Status: timeout,Status: success",
    ]);
  });

  test("a person's message wakes it with the news so far, and the wait then holds for the rest", async () => {
    const [second, third] = [gate(), gate()];
    const w = await world(
      cast({
        boss: [calls(spawn("k1"), spawn("k2"), spawn("k3")), YIELD, "still waiting"],
        k2: () => second,
        k3: () => third,
      }),
    );
    const first = w.say("do boss");
    await expect.poll(() => w.slash("/subagents")).toMatch(/k1.*succeeded/);
    const following = w.say("how is it going?");
    await expect.poll(() => w.model.of("boss")[2]?.user).toMatch(/k1 is done[\s\S]*how is it going/);
    second.open("two");
    await expect.poll(() => w.slash("/subagents")).toMatch(/k2.*succeeded/);
    third.open("three");
    expect([(await first.exits(0)).reply, (await following.exits(0)).reply, w.model.of("boss").length]).toEqual([
      "finished",
      "finished",
      4,
    ]);
  });

  test("when all children skip, it wakes with a line that says so, and no token reaches a person", async () => {
    const w = await world(
      cast({ boss: [calls(spawn("quiet")), { ...YIELD, text: "On it." }, "NO_REPLY"], quiet: ["ANNOUNCE_SKIP"] }),
    );
    const { stdout, stderr } = await w.muster("agent", "-m", "do boss").exits(0);
    expect(w.model.last("boss").user).toContain("nothing to report");
    expect(stdout).toBe("On it.\n");
    expect(stderr + (await w.slash("/subagents log 1")) + (await w.slash("/subagents info 1"))).not.toMatch(
      /SKIP|NO_REPLY/,
    );
  });

  test("a compaction keeps the task and the unfinished children", async () => {
    const kid = gate();
    const tooLong = { status: 400, code: "context_length_exceeded" };
    const w = await world((request) =>
      request.tools.length === 0
        ? "summary"
        : cast({
            boss: [calls(spawn("kid")), exec("seq 3000"), tooLong, () => "x", () => kid.open("ok") ?? YIELD],
            kid: () => kid,
          })(request),
    );
    await w.say("do boss").exits(0);
    expect(w.model.of("boss")[4].user).toMatch(
      /^do boss[\s\S]*summary[\s\S]*still at work[\s\S]*"kid" \(agent:main:subagent:/,
    );
  });

  test("--timeout stops the turn and its children, and a failed turn is exit 1", async () => {
    const w = await world(cast({ boss: [calls(spawn("kid")), "started", { status: 401 }], kid: never }));
    expect(await w.say("do boss", "--timeout", "3").exits(1)).toMatchObject({
      status: "error",
      reply: "started",
      error: "Timed out after 3 s.",
    });
    expect(await w.slash("/subagents list")).toContain("killed");
    expect((await w.say("again").exits(1)).error).toContain("401");
  });
});

describe("sending", () => {
  const send = (to, more) => call("sessions_send", { agentId: to, message: `do ${to}`, ...more });
  const OPEN = {
    agents: { list: [{ id: "ops" }, { id: "dba" }] },
    tools: { agentToAgent: { enabled: true, allow: ["main", "ops", "dba"] } },
  };

  test("a reply that is too late for the call comes as a message, once", async () => {
    const late = gate();
    const w = await world(
      cast({
        boss: [send("ops", { timeoutSeconds: 0.2 }), () => late.open("all green") ?? "waiting", "REPLY_SKIP"],
        ops: () => late,
      }),
      OPEN,
    );
    expect((await w.say("do boss").exits(0)).reply).toBe("waiting");
    expect(answersIn(w.model.last("boss"))).toEqual([
      { status: "timeout", error: expect.stringContaining("did arrive") },
    ]);
    expect([times(w.model.last("boss").user, "all green"), w.model.of("ops").length]).toEqual([1, 1]);
  });

  test("two sessions that send to each other do not wait for each other", async () => {
    const wait = { timeoutSeconds: 600 };
    const w = await world(
      cast({ boss: [send("ops", wait), "REPLY_SKIP", "REPLY_SKIP"], ops: [send("main", wait), "green"] }),
      OPEN,
    );
    await w.say("do boss").exits(0);
    expect([statusesIn(w.model.last("ops")), answersIn(w.model.last("boss"))]).toEqual([
      ["timeout"],
      [{ status: "ok", reply: "green" }],
    ]);
    expect(w.model.last("boss").user).toContain("do main");
  });

  test("a ring of three stops at the limit", async () => {
    const pass =
      (to) =>
      ({ body }) =>
        body.messages.at(-1).role === "tool" ? "REPLY_SKIP" : send(to, { timeoutSeconds: 0 });
    const w = await world(cast({ boss: pass("ops"), ops: pass("dba"), dba: pass("main") }), {
      ...OPEN,
      session: { agentToAgent: { maxPingPongTurns: 3 } },
    });
    await w.say("do boss").exits(0);
    expect(["boss", "ops", "dba"].map((name) => statusesIn(w.model.last(name)))).toEqual([
      ["accepted", "accepted"],
      ["accepted", "forbidden"],
      ["accepted"],
    ]);
  });

  test("a waiting send survives kill -9, and a failure at the other end is its result", async () => {
    const w = await world(cast({ boss: [send("ops", { timeoutSeconds: 600 })], ops: [never, { status: 401 }] }), OPEN);
    const running = w.say("do boss");
    await w.asked(2);
    await running.kill();
    expect(await w.muster("resume", "--json").exits(1)).toContainEqual({
      status: "ok",
      sessionKey: "agent:main:main",
      reply: "finished",
    });
    expect(answersIn(w.model.last("boss"))).toEqual([{ status: "error", error: expect.stringContaining("401") }]);
    expect(times(w.model.last("ops").user, "do ops")).toBe(1);
  });

  test("a session that another process owns answers from there", async () => {
    const held = gate();
    const w = await world(
      cast({ boss: [send("ops", { timeoutSeconds: 600 })], busy: [() => held, "from the other process"] }),
      OPEN,
    );
    const other = w.say("do busy", "--agent", "ops", "--model", "test/theirs");
    await w.asked(1);
    const asking = w.say("do boss");
    await expect
      .poll(async () => (await w.muster("sessions", "--json").exits(0)).map(({ state }) => state))
      .toContain("waiting");
    held.open("done");
    await Promise.all([asking.exits(0), other.exits(0)]);
    expect([answersIn(w.model.last("boss"))[0].reply, w.model.last("busy").model]).toEqual([
      "from the other process",
      "theirs",
    ]);
  });

  test("a kept child takes follow-ups, and an archived one can only be read", async () => {
    const toChild = (label) => ({ name: "sessions_send", input: { label, message: "more" } });
    const ask = (name, more) => (request) => call(name, { sessionKey: answersIn(request)[1].childSessionKey, ...more });
    const boss = [
      calls(spawn("kept", { mode: "session" }), spawn("gone", { cleanup: "delete" })),
      YIELD,
      calls(toChild("kept"), toChild("gone")),
      ask("sessions_send", { message: "x" }),
      ask("sessions_history"),
      call("subagents", {}),
    ];
    const w = await world(cast({ boss, gone: [`the key is ${KEY}`] }), limits({ archiveAfterMinutes: 0 }));
    await w.say("do boss").exits(0);
    expect(answersIn(w.model.last("boss")).slice(3)).toMatchObject([
      { status: "ok", reply: "kept is done" },
      { status: "error" },
      { status: "error", error: expect.stringContaining("archived") },
      { messages: [{ role: "user" }, { role: "assistant", text: "the key is [secret hidden by Muster]" }] },
      { subagents: [{ label: "kept", state: "success" }] },
    ]);
    expect(times(w.model.last("boss").user, "kept is done")).toBe(1);
  });

  test("reading reaches one's own descendants, and other agents only if both ends allow it", async () => {
    const history = (sessionKey) => ({ name: "sessions_history", input: { sessionKey } });
    const look = (request) =>
      calls(
        history(answersIn(request)[0].childSessionKey),
        history("agent:ops:main"),
        ...["sessions_list", "session_status", "agents_list"].map((name) => ({ name, input: {} })),
        ...send("ops").calls,
      );
    const w = await world(
      cast({
        boss: [calls(spawn("kid", { agentId: "coder" })), YIELD, look],
        kid: [calls(history("agent:main:main"))],
      }),
      {
        ...limits({ maxSpawnDepth: 2, allowAgents: ["coder"] }, { list: [{ id: "ops" }] }),
        tools: { agentToAgent: { enabled: true, allow: ["main"] } },
      },
    );
    await w.say("do hello", "--agent", "ops").exits(0);
    await w.say("do boss").exits(0);
    expect(statusesIn(w.model.last("kid"))).toEqual(["forbidden"]);
    expect(answersIn(w.model.last("boss")).slice(2)).toMatchObject([
      { status: "ok", total: 2 },
      { status: "forbidden" },
      { sessions: [{ label: "kid" }, { label: "main", agentId: "main" }] },
      { model: "test/first", state: "running" },
      { agents: [{ id: "main" }, { id: "coder" }] },
      { status: "forbidden", error: expect.stringContaining("tools.agentToAgent") },
    ]);
  });
});

describe("projects from a conversation", () => {
  const gated = [task("a"), { id: "gate", type: "checkpoint", dependsOn: ["a"] }, task("b", ["gate"])];
  const planner = (tasks) => (request) =>
    request.tools.includes("submit_plan") && call("submit_plan", { project: "p", tasks });

  test("a request is planned and run, survives kill -9, and is announced once", async () => {
    const others = cast({ boss: [call("team_dispatch", { request: "a site" }), YIELD], a: [never, "the site"] });
    const w = await world((request) => planner([task("a")])(request) || others(request));
    const running = w.say("do boss", "--dir", "dir");
    await expect.poll(() => w.model.of("a").length + w.model.of("boss").length).toBe(3);
    await running.kill();
    await w.muster("resume").exits(0);
    expect(w.model.last("boss").user.match(/Status: \w+|p is completed|the site/g)).toEqual([
      "Status: success",
      "p is completed",
      "the site",
    ]);
    expect((await w.status()).dir).toBe(w.at("dir"));
  });

  test("a plan is checked, and reports back at its checkpoint and again at its end, wherever it is approved", async () => {
    const dispatch = (input) => ({ name: "team_dispatch", input });
    const w = await world(
      cast({
        boss: [
          calls(
            dispatch({}),
            dispatch({ plan: { tasks: [task("a", ["a"])] } }),
            dispatch({ plan: { project: "p", tasks: gated } }),
          ),
          YIELD,
        ],
      }),
    );
    expect((await w.say("do boss").exits(0)).usage.inputTokens).toBe(400);
    expect(statusesIn(w.model.last("boss"))).toEqual(["error", "error", "accepted", "yielded"]);
    expect(w.model.last("boss").user).toMatch(/Status: unknown[\s\S]*gate waits for your approval/);
    await w.muster("approve", "p", "gate").exits(0);
    await w.muster("resume").exits(0);
    expect(w.model.last("boss").user.match(/Status: \w+/g)).toEqual(["Status: unknown", "Status: success"]);
  });

  test("/dispatch, /status, /reject and /approve, and /stop leaves the project alone", async () => {
    const w = await world((request) => planner(gated)(request) || "ok");
    const chat = async (lines) => (await w.muster("chat").input(lines).exits(0)).stdout;
    await chat("/dispatch a site\n/stop\n");
    expect(await chat("/status\n/reject p gate make it darker\n")).toMatch(
      /gate waits for your approval[\s\S]*\/approve p gate[\s\S]*Sent the work/,
    );
    expect(w.model.last("a").user).toContain("make it darker");
    expect((await w.say("/approve nothing").exits(2)).stderr).toContain("p gate");
    await chat("/approve\n");
    expect((await w.status()).status).toBe("completed");
  });

  oneMachine("a planner that fails is announced, and an unfinished project can be taken up by name", async () => {
    const boss = [call("team_dispatch", { request: "x" }), YIELD, call("team_dispatch", { project: "p" }), YIELD];
    const w = await world((request) =>
      request.tools.includes("submit_plan") ? "no" : cast({ boss, a: [never] })(request),
    );
    const running = w.run([task("a")]);
    await w.asked(1);
    await running.kill();
    await w.say("do boss").exits(0);
    expect(w.model.last("boss").user).toMatch(
      /Status: error[\s\S]*No plan could be made[\s\S]*Status: success[\s\S]*p is completed/,
    );
  });
});
