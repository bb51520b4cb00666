// Outside agents, over the Agent Client Protocol. The agent is a real process on the official SDK, and is scripted.
import fs from "node:fs";
import JSON5 from "json5";
import { expect, test } from "vitest";
import { INPUT } from "../support/acp-manners.js";
import { call, cast, fail, inTurn, never, requestChanges, times } from "../support/model.js";
import { outsideAgent, own } from "../support/outside.js";
import { isAlive, KEY, statuses, task, world } from "../support/world.js";

const coderOn = (runtime, more) => ({ agents: { entries: { coder: { runtime, ...more } } } });

test("a team mixes outside and built-in agents, and checks, permissions and transcripts work as usual", async () => {
  const agent = await outsideAgent(
    inTurn(
      own("execute", "."),
      own("edit", "../outside.txt", "no", "muster_task_fail"),
      "done already",
      own("edit", "out.txt", "文本"),
      "written",
    ),
  );
  const runtime = { ...agent.runtime, env: { ITS_TOKEN: "${TEST_API_KEY}" } };
  const w = await world(undefined, coderOn(runtime, { tools: { deny: ["exec"] } }));
  const running = w.run(
    [task("a", [], { outputs: ["out.txt"] }), task("b", ["a"], { agentId: "writer" })],
    {},
    "--max-tokens",
    "400k",
  );
  const { tasks } = await running.exits(0);

  expect(tasks[0]).toMatchObject({ result: "written", retries: 0, usage: { inputTokens: 5 * INPUT, costUsd: null } });
  expect(w.model.requests.map(({ task, user }) => [task, user.includes("written")])).toEqual([["b", true]]);
  expect([w.read("dir/out.txt"), w.has("outside.txt")]).toEqual(["文本", false]);
  expect(agent.steps.map(({ result }) => result).filter(Boolean)).toEqual(["reject_once", "reject_once", "allow_once"]);
  expect(agent.steps[3].prompt).toMatch(/out\.txt[\s\S]*You do not have exec/);
  expect(agent.steps[0].env).toMatchObject({ ITS_TOKEN: KEY });
  expect(agent.steps[0].env).not.toHaveProperty("TEST_API_KEY");
  expect(running.stderr).toMatch(/beyond Muster's sandbox/);
  expect((await w.muster("logs", "p", "a").exits(0)).stdout).toMatch(/edit out\.txt[\s\S]*own result[\s\S]*written/);
  await agent.isGone();
});

test("with no model at all it plans, reviews and gives up, through Muster's tools", async () => {
  const tasks = [task("a"), task("r", ["a"], { agentId: "tester", reviews: ["a"] }), task("c", [], { retryLimit: 0 })];
  const agent = await outsideAgent(
    cast({
      undefined: [call("submit_plan", { tasks: [] }), call("submit_plan", { project: "p", level: "M", tasks })],
      r: [requestChanges("a", "add a title"), "fine now"],
      c: () => fail("no such data"),
    }),
  );
  const w = await world();
  w.write(".muster/muster.json", { agents: { defaults: { runtime: agent.runtime } } });
  const running = w.muster("run", "ship it", "--dir", "dir", "--json");
  const project = await running.exits(1);
  expect(times(running.stderr, "beyond Muster's sandbox")).toBe(1);
  expect(project.finalMessage).not.toContain("could not search");
  expect(agent.of(undefined)[1].result).toMatch(/tasks/);
  expect(statuses(project).c).toBe("failed");
  expect(project.tasks[2].error).toContain("no such data");
  await w.muster("skip", "p", "c").exits(0);
  expect(agent.of("a").at(-1).prompt).toContain("add a title");
  await agent.isGone();
});

test("one that is missing, crashes, hangs or prints rubbish fails only its attempt", async () => {
  const agent = await outsideAgent(
    cast({
      crashes: [{ exit: 3, lastWords: "out of memory" }],
      hangs: [never],
      chatters: [{ print: "a log line\n", text: "fine" }],
    }),
  );
  const shell = (line, timeoutSeconds) => ({ command: "sh", args: ["-c", `echo $$ >> pids; ${line}`], timeoutSeconds });
  const reply = (result, id) => `read _; echo '${JSON.stringify({ jsonrpc: "2.0", id, result })}'; `;
  const runtimes = {
    missing: { command: "no-such-agent" },
    crashes: agent.runtime,
    hangs: { ...agent.runtime, timeoutSeconds: 8 },
    chatters: agent.runtime,
    mute: shell("echo Usage: agent; sleep 600", 1),
    floods: shell("yes"),
    empty: shell(`${[{ protocolVersion: 1 }, { sessionId: "s" }, null].map(reply).join("")} sleep 600`),
  };
  const entries = Object.fromEntries(Object.entries(runtimes).map(([id, runtime]) => [id, { runtime }]));
  const w = await world(undefined, { agents: { entries } });
  const planned = Object.keys(runtimes).map((id) => task(id, [], { agentId: id, onFailure: "skip" }));
  const { tasks } = await w.run(planned, { retryLimit: 0 }).exits(0);
  expect(tasks.map(({ result, error }) => result || error)).toEqual([
    expect.stringMatching(/"no-such-agent" was not found/),
    expect.stringMatching(/exited with 3[\s\S]*out of memory/),
    expect.stringMatching(/did not answer within 8 s/),
    "fine",
    expect.stringMatching(/did not answer within 1 s[\s\S]*Usage: agent/),
    expect.stringMatching(/text without end/),
    expect.stringMatching(/has no stopReason/),
  ]);
  await agent.isGone();
  await expect.poll(() => w.read("dir/pids").trim().split("\n").filter(isAlive)).toEqual([]);
});

test("kill -9 leaves no process, resume tells a new one what was done, and cancel reaches it", async () => {
  const agent = await outsideAgent(inTurn(own("edit", "half.txt", "half"), never, never));
  const w = await world(undefined, coderOn(agent.runtime));
  const first = w.run([task("a")]);
  await agent.asked(2);
  await expect.poll(async () => (await w.muster("logs", "p", "a").ended).stdout).toContain("own result");
  await first.kill();
  await agent.isGone();

  const second = w.muster("resume", "p", "--json");
  await agent.asked(3);
  expect(agent.steps[2].prompt).toMatch(/do a[\s\S]*edit half\.txt/);
  await w.muster("cancel", "p").exits(0);
  expect(await second.exits(1)).toMatchObject({ status: "cancelled", tasks: [{ retries: 0 }] });
  expect(agent.cancels).toHaveLength(1);
  await agent.isGone();
});

test("one that takes no MCP servers still works, and plans in JSON", async () => {
  const plan = JSON.stringify({ project: "p", tasks: [task("a")] });
  const agent = await outsideAgent(cast({ undefined: [plan] }), "no-servers");
  const w = await world(undefined, { agents: { defaults: { runtime: agent.runtime } } });
  const running = w.muster("run", "ship it", "--dir", "dir", "--json");
  expect((await running.exits(0)).tasks).toMatchObject([{ result: "a is done" }]);
  expect(running.stderr).toContain("takes no MCP servers");
});

test("one that ends its turn at each refusal is told why, and goes on", async () => {
  const agent = await outsideAgent(inTurn(...Array(4).fill(own("execute", "."))), "touchy");
  const w = await world(undefined, coderOn(agent.runtime, { tools: { deny: ["exec"] } }));
  expect((await w.attempt()).result).toBe("finished");
  expect(agent.steps[4].prompt).toMatch(/^<muster-note>The tool policy does not allow "execute ."/);
});

test("a sandbox that is demanded and cannot hold is refused before any work", async () => {
  const w = await world(undefined, coderOn({ command: "sh" }, { sandbox: { mode: "all" } }));
  expect((await w.run([task("a")]).exits(2)).stderr).toMatch(/coder has to work in the sandbox/);
});

test("setup --runtime puts the team on one, keeps the rest of the config, and doctor tries it", async () => {
  const agent = await outsideAgent(inTurn("OK"), "claude");
  const w = await world();
  const file = ".muster/muster.json";
  w.write(
    file,
    "// mine\n{ agents: { defaults: { runtime: { command: 'old', args: ['x'] }, sandbox: { mode: 'off' } } } }",
  );
  expect((await w.muster("setup", "--runtime", "nope").exits(2)).stderr).toContain("claude, codex");
  const { stderr } = await w.muster("setup", "--runtime", "Claude-Code").exits(0);
  expect(stderr).toMatch(/npm install -g @agentclientprotocol\/claude-agent-acp@latest/);
  expect(stderr).not.toMatch(/API_KEY/);
  expect(w.read(file)).toMatch(/^\/\/ mine/);
  expect(JSON5.parse(w.read(file)).agents.defaults.runtime).toEqual({ type: "acp", command: "claude-agent-acp" });

  const { command, args } = agent.runtime;
  fs.chmodSync(w.write("bin/claude-agent-acp", `#!/bin/sh\nexec "${[command, ...args].join('" "')}"`), 0o755);
  w.env.PATH += `:${w.at("bin")}`;
  expect(await w.muster("doctor", "--json").exits(0)).toContainEqual({
    status: "ok",
    subject: "runtime",
    text: expect.stringMatching(/^claude-agent-acp answers, for main, coder/),
  });
});
