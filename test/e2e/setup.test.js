import fs from "node:fs";
import path from "node:path";
import JSON5 from "json5";
import { expect, test } from "vitest";
import { discordServer } from "../support/discord.js";
import { gateway } from "../support/gateway.js";
import { cast, never } from "../support/model.js";
import { telegramServer } from "../support/telegram.js";
import { terminal } from "../support/terminal.js";
import { isAlive, KEY, needs, snapshot, task, world } from "../support/world.js";

const CONFIG = ".muster/muster.json";
const retiring = ({ model }) => (model.startsWith("retired") ? { status: 404, message: "no such model" } : "ok");
const failures = (findings) =>
  findings.filter(({ status }) => status === "failed").map(({ subject, text }) => `${subject}: ${text}`);

test("setup writes what is missing, with fallbacks and no key, and a second run changes nothing", async () => {
  const w = await world();
  fs.rmSync(w.at(".muster"), { recursive: true });
  Object.assign(w.env, { DEEPSEEK_API_KEY: KEY, ANTHROPIC_API_KEY: KEY });
  const first = await w.muster("setup", "--json").exits(0);
  expect(new Set(first.map(({ status }) => status))).toEqual(new Set(["made"]));
  expect(JSON5.parse(w.read(CONFIG)).agents.defaults.model).toEqual({
    primary: expect.stringMatching(/^anthropic\//),
    fallbacks: [expect.stringMatching(/^deepseek\//)],
  });
  expect(w.read(CONFIG)).toMatch(/^\/\/ /);
  expect(fs.statSync(w.at(".muster")).mode & 0o077).toBe(0);
  expect(w.has("work") && w.has(".muster/agents/shield/sessions")).toBe(true);

  fs.renameSync(w.at(".muster/agents/coder/workspace/SOUL.md"), w.at(".muster/agents/coder/workspace/soul.md"));
  const before = snapshot(w.root);
  expect(JSON.stringify(before)).not.toContain(KEY);
  expect((await w.muster("setup").exits(0)).stderr).toMatch(/^0 written/);
  expect(snapshot(w.root)).toEqual(before);
});

test("the files that setup writes change no prompt until a person writes in them", async () => {
  const w = await world();
  const system = async (key) => (await w.say("hi", "--session-key", key).exits(0)) && w.model.requests.at(-1).system;
  const before = await system("a");
  await w.muster("setup").exits(0);
  expect(await system("b")).toBe(before);
  fs.appendFileSync(w.at(".muster/workspace/USER.md"), "Keep <!-- more --> in my posts.");
  expect(await system("c")).toBe(`${before}\n\nKeep <!-- more --> in my posts.`);
});

test("on a terminal, setup asks for a provider, and saves the key only once the model has answered", async (context) => {
  needs(context, "tmux");
  const w = await world(({ headers }) =>
    headers.authorization === `Bearer ${KEY}` ? "ok" : { status: 401, message: "bad key" },
  );
  fs.rmSync(w.at(".muster"), { recursive: true });
  const screen = terminal(w, w.root, "setup");
  for (const [round, key] of ["a-wrong-key", KEY].entries()) {
    const answers = {
      "Which provider": "custom",
      "base URL": `${w.model.url}/v1`,
      "Its key": key,
      "Which model": "mine",
    };
    for (const [question, answer] of Object.entries(answers)) {
      await expect.poll(() => screen.text().split(question).length).toBe(round + 2);
      screen.type(answer, "Enter");
    }
    if (key === KEY) break;
    await screen.shows(/bad key[\s\S]*Try again/);
    expect(w.has(".muster")).toBe(false);
    screen.type("Enter");
  }
  await screen.shows(/exit 0/);
  expect(w.read(".muster/.env")).toBe(`CUSTOM_API_KEY=${KEY}\n`);
  expect(fs.statSync(w.at(".muster/.env")).mode & 0o077).toBe(0);
  expect(screen.text() + w.read(CONFIG)).not.toContain(KEY);
  expect((await w.say("hi").exits(0)).reply).toBe("ok");
});

test("--baseline-models replaces the models that do not answer, in included files too, and keeps every comment", async () => {
  const w = await world((request) => (request.model === "busy" ? { status: 429 } : retiring(request)));
  w.write(
    ".muster/team.json5",
    `{ agents: { writer: { model: "test/retired-3" }, shield: {model:{primary:"test/busy",fallbacks:["test/retired"]}} } } // mine\r\n`,
  );
  w.write(
    CONFIG,
    `\ufeff// top
{
  models: { providers: { test: { baseUrl: "${w.model.url}/v1", apiKey: "\${TEST_API_KEY}" } } },
  team: { $include: "team.json5" },
  Agents: {
    defaults: { model: { primary: "test/retired", fallbacks: ["test/retired-2", "test/good"] }, sandbox: { mode: "off" } }, // 默认
    list: [
      { id: "coder", model: /* why */ "nobody/knows" },
      { id: "tester", model: { primary: "test/own", fallbacks: [
        "test/retired", // cheap
      ] } },
    ],
  },
}`,
  );
  await w.muster("doctor").exits(1);
  const findings = await w.muster("setup", "--baseline-models", "--json").exits(0);
  expect(findings.filter(({ status }) => status === "changed")).toHaveLength(4);
  const models = Object.fromEntries((await w.muster("agents", "--json").exits(0)).map(({ id, model }) => [id, model]));
  expect(models).toMatchObject({ main: "test/good", coder: "test/good", writer: "test/good", tester: "test/own" });
  for (const kept of ["// top", "// 默认", "/* why */", "// cheap", "${TEST_API_KEY}"])
    expect(w.read(CONFIG)).toContain(kept);
  expect(w.read(".muster/team.json5")).toMatch(/\/\/ mine\r\n$/);
  expect(failures(await w.muster("doctor", "--json").exits(1))).toEqual([expect.stringMatching(/test\/busy.*429/)]);

  w.configure({ agents: { defaults: { model: "test/retired" } } });
  const before = w.read(CONFIG);
  expect(failures(await w.muster("setup", "--baseline-models", "--json").exits(1))).toEqual([
    expect.stringMatching(/No model answers/),
  ]);
  expect(w.read(CONFIG)).toBe(before);
});

test("doctor passes a sound home with one call a model, and writes nothing", async () => {
  const [telegram, discord] = await Promise.all([telegramServer(), discordServer()]);
  const w = await world(undefined, {
    agents: { defaults: { models: { "test/first": { alias: "one" } } }, list: [{ id: "coder", model: "one" }] },
    channels: { telegram: telegram.config, discord: discord.config },
  });
  const before = snapshot(w.root);
  const { stdout } = await w.muster("doctor").exits(0);
  expect(stdout).toMatch(/ok +channel: Connected to discord as muster[\s\S]*telegram as @muster_bot/);
  expect(stdout).toMatch(/warning +service: .*muster service install/);
  expect(w.model.requests).toHaveLength(1);
  expect(snapshot(w.root)).toEqual(before);
});

test("doctor names each failure with its fix", async () => {
  const telegram = await telegramServer();
  const w = await world((request) => (request.task ? never() : retiring(request)));
  const dead = w.run([task("a")]);
  await w.asked(1);
  await dead.kill();
  w.write("file", "");
  w.write(".muster/agents/writer/workspace/SOUL.md", Buffer.from([0xd6, 0xd0]));
  w.write(".muster/.env", "A=b");
  w.configure({
    agents: {
      list: [
        { id: "coder", model: "test/retired" },
        { id: "tester", model: "anthropic/x", sandbox: { mode: "all" } },
      ],
    },
    paths: { projectsRoot: "~/file/work" },
    channels: { telegram: { ...telegram.config, botToken: "1:a-wrong-token-0123456789" } },
    team: { dailySummary: { cron: "nightly" } },
  });
  w.env.PATH = w.at("dir");
  const findings = await w.muster("doctor", "--json").exits(1);
  expect(failures(findings)).toEqual(
    [
      /^config: team.dailySummary.cron.*five fields/,
      /^folders: Cannot write to .*file\/work/,
      /^workspaces: .*SOUL.md is not UTF-8.*Save it again/,
      /^keys: Other users can read .*chmod 600/,
      /^model: test\/retired does not answer.*\n.*coder.*--baseline-models/,
      /^model: anthropic\/x cannot be used.*ANTHROPIC_API_KEY/,
      /^sandbox: .*install bubblewrap/s,
      /^git: .*Install git/,
      /^channel: channels.telegram cannot sign in \(401/,
      /^work: p is unfinished.*muster resume/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );

  w.configure({});
  w.write(".muster/muster.db", "not a database");
  for (const suffix of ["-wal", "-shm"]) fs.rmSync(w.at(`.muster/muster.db${suffix}`), { force: true });
  expect(failures(await w.muster("doctor", "--json").exits(1))).toContainEqual(
    expect.stringMatching(/^store: .*is damaged[\s\S]*move it aside/),
  );
  w.configure({ language: "zh", agents: 5 });
  expect((await w.muster("doctor").exits(1)).stdout).toMatch(/^失败 +配置: 请修改/);
});

/** A `systemctl` that logs its calls, and starts and stops the unit's command with only the unit's variables. */
function standInForSystemd(w) {
  const program = w.write(
    "bin/systemctl",
    `#!${process.execPath}
const fs = require("node:fs");
const [, verb, , unit] = process.argv.slice(2);
const at = (name) => process.env.HOME + "/" + name;
fs.appendFileSync(at("calls"), verb + "\\n");
if (verb === "disable") process.kill(Number(fs.readFileSync(at("pid"), "utf8")));
if (verb !== "enable") process.exit();
const text = fs.readFileSync(at(".config/systemd/user/" + unit), "utf8");
const words = (key) => [...text.matchAll(new RegExp("^" + key + "=(.*)", "gm"))].flatMap(([, line]) => JSON.parse("[" + line.replaceAll('" "', '","') + "]"));
const [command, ...args] = words("ExecStart");
const env = { HOME: process.env.HOME, ...Object.fromEntries(words("Environment").map((pair) => pair.split("="))) };
const child = require("node:child_process").spawn(command, args, { env, stdio: "ignore", detached: true });
fs.writeFileSync(at("pid"), String(child.pid));
child.unref();`,
  );
  fs.chmodSync(program, 0o755);
  w.env.PATH = path.dirname(program);
}

test("service install checks that the keys will be found, starts the gateway, and uninstall stops it", async ({
  onTestFinished,
}) => {
  const w = await world(cast({}), { gateway: { port: 0 }, team: { watcher: { backend: "systemd" } } });
  standInForSystemd(w);
  onTestFinished(() => w.has("pid") && isAlive(w.read("pid")) && process.kill(Number(w.read("pid")), "SIGKILL"));
  w.env.UNRELATED_API_KEY = "not needed";
  expect((await w.muster("service", "install").exits(2)).stderr).toMatch(/would not find TEST_API_KEY, since.*\.env/);
  expect((await w.muster("service", "install", "--print").exits(0)).stdout).not.toContain(KEY);
  expect(await w.muster("service", "status", "--json").exits(1)).toMatchObject({ installed: false, running: false });
  expect(w.has("calls")).toBe(false);

  w.write(".muster/.env", `TEST_API_KEY=${KEY}`);
  const other = await gateway(w);
  expect((await w.muster("service", "install").exits(2)).stderr).toMatch(/has a gateway already/);
  await other.kill();
  const { file, url } = await w.muster("service", "install", "--json").exits(0);
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  await w.muster("service", "status").exits(0);

  await w.muster("service", "uninstall").exits(0);
  await expect.poll(() => isAlive(w.read("pid"))).toBe(false);
  expect(w.read("calls")).toBe("daemon-reload\nenable\ndisable\n");
  expect(fs.existsSync(file)).toBe(false);

  fs.rmSync(w.at("bin/systemctl"));
  expect((await w.muster("service", "install").exits(2)).stderr).toMatch(/no such program.*no service is installed/);
  expect(fs.existsSync(file)).toBe(false);
});

test.for([
  ["systemd", 'a \\"b\\" 100%% <&> 家"'],
  ["launchd", "a &#34;b&#34; 100% &#60;&#38;&#62; 家</string>"],
  ["schtasks", "a &#34;b&#34; 100% &#60;&#38;&#62; 家/service.env"],
])("in the file for %s, a path stays a path", async ([backend, escaped]) => {
  const w = await world();
  w.env.MUSTER_HOME = path.dirname(w.write('a "b" 100% <&> 家/muster.json', { team: { watcher: { backend } } }));
  const shown = await w.muster("service", "install", "--print", "--json").exits(0);
  expect(shown.text).toContain(escaped);
  expect(fs.existsSync(shown.file)).toBe(false);
});
