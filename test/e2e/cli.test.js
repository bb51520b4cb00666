import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { call, exec, fail, gate, inTurn } from "../support/model.js";
import { inStore } from "../support/store.js";
import { terminal } from "../support/terminal.js";
import { needs, task, world } from "../support/world.js";

const COMMANDS = [
  "run",
  "follow-up",
  "answer",
  "plan",
  "resume",
  "status",
  "versions",
  "pr",
  "apply",
  "logs",
  "approve",
  "reject",
  "provide",
  "retry",
  "skip",
  "cancel",
  "agent",
  "chat",
  "sessions",
  "agents",
  "demo",
  "eval",
  ...["setup", "doctor", "import", "gateway", "dashboard", "watch", "service install", "cron", "cron add"],
  ...["template list", "template save"],
];

test("each command has help with an example, even under a broken config, and in its language", async () => {
  const w = await world(undefined, { language: "zh", agents: 5 });
  for (const name of COMMANDS)
    expect((await w.muster(...name.split(" "), "--help").exits(0)).stdout).toMatch(
      new RegExp(`^用法：[\\s\\S]*示例：\\n  muster ${name}`),
    );
  expect((await w.muster("status").exits(2)).stderr).toMatch(/请修改[\s\S]*agents: 必须是/);
});

test.each([
  [["rnu"], "Did you mean run?"],
  [["run"], "Give either a request"],
  [["run", "x", "--plan", "p.json"], "Give either a request"],
  [["run", "--plan", "gone.json"], "gone.json does not exist"],
  [["run", "x", "--concurrency", "0"], "whole number"],
  [["run", "--allow-net", "write a poem"], "goes before --allow-net"],
  [["run", "x", "--jsno"], "muster run --help"],
  [["resume", "--allow-net", "my-project"], "Name it first"],
  [["logs"], "PROJECT is missing"],
  [["run", "x", "--model", "tset/big"], "Did you mean test?"],
  [["run", "x", "--model", "big"], "provider/model"],
  [["run", "x", "--model", "anthropic/claude-opus-4-6"], "ANTHROPIC_API_KEY"],
  [["run", "x", "--dir", "/dev/null/sub"], "Cannot write to"],
])("muster %j is exit 2: %s", async (args, cause) => {
  const w = await world();
  expect(await w.muster(...args).exits(2)).toMatchObject({ stdout: "", stderr: expect.stringContaining(cause) });
  expect(w.model.requests).toEqual([]);
});

test("with no model it says how to set one, and names the coding agents on PATH", async () => {
  const w = await world();
  fs.rmSync(w.at(".muster"), { recursive: true });
  fs.chmodSync(w.write("bin/codex", ""), 0o755);
  w.env.PATH = w.at("bin");
  expect((await w.muster("run", "x").exits(2)).stderr).toMatch(/OPENAI_API_KEY[\s\S]*MUSTER_MODEL[\s\S]*codex/);
  expect(fs.statSync(w.at(".muster")).mode & 0o777).toBe(0o700);
});

test("in a home that the user made, the store is still theirs alone", async () => {
  const w = await world();
  await w.muster("run", "--plan", w.write("p.json", { tasks: [task("a")] })).exits(0);
  expect(["muster.db", "workspace/tasks"].map((name) => fs.statSync(w.at(`.muster/${name}`)).mode & 0o077)).toEqual([
    0, 0,
  ]);
});

test("a store from a newer version, or a damaged one, is refused and left as it is", async () => {
  const w = await world();
  await w.attempt();
  inStore(w, "insert into migrations values (999)");
  const before = w.read(".muster/muster.db");
  expect((await w.run([task("a")]).exits(2)).stderr).toContain("Upgrade Muster");
  expect(w.read(".muster/muster.db") === before).toBe(true);

  w.write(".muster/muster.db", "not a database ".repeat(99));
  expect((await w.muster("status").exits(2)).stderr).toContain("move it aside");
  expect(w.read(".muster/muster.db")).toBe("not a database ".repeat(99));
});

test("logs show events and each attempt's transcript, follow the work, and pass on no escape code", async () => {
  const held = gate();
  const w = await world(inTurn(fail("first \x1b]0;title\x07try"), exec("echo out"), () => held));
  const running = w.run([task("a")]);
  await w.asked(3);
  const following = w.muster("logs", "p", "a", "--follow");
  await expect
    .poll(() => following.stdout)
    .toMatch(/attempt 1[\s\S]*task_fail[\s\S]*attempt 2[\s\S]*echo out[\s\S]*Exit code 0/);
  held.open("the \x1b[2Jend\0");
  expect((await running.exits(0)).tasks[0].result).toBe("the \x1b[2Jend\0");
  expect((await following.exits(0)).stdout).toContain("the end");
  const shown = [running.stderr, following.stdout, (await w.muster("status", "p").exits(0)).stdout];
  expect(shown.join("")).not.toContain("\x1b");
  expect((await w.muster("logs", "p", "--json").exits(0)).map(({ news, status }) => news ?? status)).toEqual([
    "started",
    "retrying",
    "started",
    "done",
    "completed",
  ]);
  expect((await w.muster("status").exits(0)).stdout).toMatch(/^p +completed, unverified +1\/1/);
});

describe("the demo", () => {
  test("with no model it is scripted and says so, while its files, its bugs and its tests are real", async () => {
    const w = await world();
    w.write(".muster/muster.json", { agents: { defaults: { sandbox: { mode: "off" } } } });
    const { stdout, stderr } = await w.muster("demo").exits(0);
    expect(stderr).toMatch(/scripted[\s\S]*tried again: 1h30m gives 6600[\s\S]*toSeconds\(""\) throws/);
    expect(stdout).toMatch(
      /, verified\.\n[\s\S]*failed before, passes now; spec.test.mjs untouched[\s\S]*scripted[\s\S]*export OPENAI_API_KEY.*\n$/,
    );
    expect(execFileSync(process.execPath, ["--test"], { cwd: w.at("work/demo"), encoding: "utf8" })).toContain(
      "pass 4",
    );

    await w.muster("demo", "--plan-only").exits(0);
    expect(w.has("work/demo-2")).toBe(false);
    expect((await w.muster("resume", "demo-2", "--json").exits(0)).deliverables).toHaveLength(5);
  });

  test("it uses the user's model when there is one", async () => {
    const w = await world(() => call("task_fail", { reason: "a real model's reason" }));
    const { stdout, stderr } = await w.muster("demo").exits(1);
    expect(stdout).toContain("a real model's reason");
    expect(stdout + stderr).not.toContain("scripted");
  });
});

describe("on a terminal", () => {
  const plan = call("submit_plan", {
    project: "app",
    tasks: [task("code"), task("docs", ["code"], { agentId: "writer", cites: true })],
  });

  test("it offers the current folder, shows the plan and its limits, asks, and then shows the graph live", async (context) => {
    needs(context, "tmux");
    const coder = inTurn(exec("until test -e go; do sleep 0.05; done"));
    const w = await world((request) => (request.task ? (request.task === "code" ? coder(request) : "ok") : plan));
    const screen = terminal(w, w.at("dir"), "run", "an app");
    await screen.shows(/Work in .*\/dir, instead.*\[y\/N\]/);
    screen.type("y", "Enter");
    await screen.shows(
      /2\. docs.*after code[\s\S]*Directory: .*\/dir\n.*cannot search[\s\S]*without a sandbox[\s\S]*Start\?/,
    );
    expect(w.model.requests).toHaveLength(1);
    screen.type("Enter");
    await screen.shows(
      /● +code .*Flash \(coder\) +in progress +[\d.]+s +110 tokens +step 1: exec until[\s\S]*docs .*pending +after code/,
    );
    w.write("dir/go", "");
    await screen.shows(/✓ +docs[\s\S]*app is completed[\s\S]*exit 0/);
  });

  test.for([
    [["n", "Enter"], /Nothing was started\.\nexit 1/],
    [["C-c"], /exit 130/],
  ])("%j at the question starts nothing, then or later", async ([keys, ending], context) => {
    needs(context, "tmux");
    const w = await world(() => plan);
    const screen = terminal(w, w.root, "run", "an app");
    await screen.shows(/Start\?/);
    screen.type(...keys);
    await screen.shows(ending);
    expect([await w.muster("resume", "--json").exits(0), w.has("work/app")]).toEqual([[], false]);
  });
});
