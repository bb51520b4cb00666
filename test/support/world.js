// A user's machine for one test: a home, a project directory, a scripted model, and the real command.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { expect, inject, onTestFinished } from "vitest";
import which from "which";
import { isCluster, templateUrl, withWorker } from "./cluster.js";
import { pass, scriptedModel } from "./model.js";
import { copyOf } from "./postgres.js";

export const BIN = fileURLToPath(new URL("../../bin/muster.js", import.meta.url));
export const KEY = "sk-the-test-key-0123456789";
const STORE = ".muster/muster.db";

export const task = (id, dependsOn = [], more = {}) => ({
  id,
  agentId: "coder",
  description: `do ${id}`,
  dependsOn,
  ...more,
});
export const command = (id, run, dependsOn = [], more = {}) => ({ id, type: "command", run, dependsOn, ...more });
export const checkpoint = (id, dependsOn) => ({ id, type: "checkpoint", description: "Look at it", dependsOn });
export const statuses = ({ tasks }) => Object.fromEntries(tasks.map(({ id, status }) => [id, status]));

/** Skips a test that needs a program which is missing, unless no skip is allowed. */
export function needs(context, ...programs) {
  const missing = programs.filter((program) => !which.sync(program, { nothrow: true }));
  if (missing.length > 0) skip(context, `needs ${missing.join(", ")}`);
}

export function skip(context, reason) {
  if (process.env.MUSTER_TEST_NO_SKIP) throw new Error(`This test ${reason}, and MUSTER_TEST_NO_SKIP is set`);
  console.warn(`Skipped "${context.task.name}": it ${reason}`);
  context.skip(reason);
}

/** A folder for the length of one test, with the means to write and read in it. */
export function folder() {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "muster-test-")));
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  const at = (name) => path.join(root, name);
  return {
    root,
    at,
    has: (name) => fs.existsSync(at(name)),
    read: (name) => fs.readFileSync(at(name), "utf8"),
    write(name, content) {
      fs.mkdirSync(path.dirname(at(name)), { recursive: true });
      fs.writeFileSync(
        at(name),
        typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
      );
      return at(name);
    },
  };
}

/** Every file under a folder with its text, and every folder. */
export const snapshot = (root) =>
  Object.fromEntries(
    fs.readdirSync(root, { recursive: true }).map((name) => {
      const file = path.join(root, name);
      return [name, fs.lstatSync(file).isFile() ? fs.readFileSync(file, "utf8") : null];
    }),
  );

const isMap = (value) => value?.constructor === Object;
const merged = (a, b) =>
  isMap(a) && isMap(b)
    ? { ...a, ...Object.fromEntries(Object.entries(b).map(([key, value]) => [key, merged(a[key], value)])) }
    : b;

/** A snapshot fits only the flags that it was made with, and a script in `NODE_OPTIONS` has to run before Muster loads. */
function nodeFlagsFor(bin, { NODE_OPTIONS }) {
  if (NODE_OPTIONS?.includes("--max-")) return [];
  return inject("nodeFlags")[bin === BIN && !NODE_OPTIONS ? "preloaded" : "plain"];
}

export async function world(script = (request) => pass(request, `${request.task} is done`), config = {}) {
  const files = folder();
  const model = await scriptedModel(script);
  const env = { PATH: process.env.PATH, HOME: files.root, TEST_API_KEY: KEY };
  if (isCluster) env.MUSTER_STORE_URL = await copyOf(templateUrl());
  const base = {
    models: { providers: { test: { baseUrl: `${model.url}/v1`, apiKey: "${TEST_API_KEY}" } } },
    agents: { defaults: { model: "test/first", sandbox: { mode: "off" } } },
  };
  const configure = (more) => files.write(".muster/muster.json", merged(base, more));
  configure(config);
  fs.mkdirSync(files.at("dir"));

  let isUnused = true;
  /** A copy is quicker than the migrations. A test of a new home starts with `muster`, which makes none. */
  function copyStore() {
    if (isUnused && !env.MUSTER_STORE_URL && !files.has(STORE))
      fs.copyFileSync(inject("templateStore"), files.at(STORE));
  }

  function launchFrom(bin, ...args) {
    isUnused = false;
    const child = spawn(process.execPath, [...nodeFlagsFor(bin, env), bin, ...args], { cwd: files.root, env });
    const running = { pid: child.pid, stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        running[name] += text;
      });
    }
    running.input = (text) => child.stdin.end(text) && running;
    const closed = once(child, "close");
    running.ended = closed.then(([code]) => Object.assign(running, { hasEnded: true, code }));
    running.kill = (signal = "SIGKILL") => child.kill(signal) && closed;
    /** Waits for the exit code, and gives the JSON that was asked for, or else both outputs. */
    running.exits = async (code) => {
      expect((await closed)[0], running.stderr).toBe(code);
      expect(running.stderr).not.toMatch(/^\s+at .*:\d+/m);
      return args.includes("--json") && ![2, 130].includes(code) ? JSON.parse(running.stdout) : running;
    };
    onTestFinished(() => child.kill("SIGKILL") && closed);
    return running;
  }

  const launch = (...args) => launchFrom(BIN, ...args);
  const stamp = () => JSON.stringify([env, files.read(".muster/muster.json")]);
  const start = isCluster ? withWorker(launch, { env, stamp }) : launch;
  function startWithStore(...args) {
    copyStore();
    return start(...args);
  }
  const run = (tasks, fields, ...flags) =>
    startWithStore(
      "run",
      "--plan",
      files.write("p.json", { tasks, ...fields }),
      "--dir",
      files.at("dir"),
      "--json",
      ...flags,
    );
  return {
    ...files,
    env,
    model,
    configure,
    copyStore,
    muster: start,
    /** Runs the command of another build, with no worker beside it. */
    launchFrom,
    run,
    status: (name = "p") => start("status", name, "--json").exits(0),
    say: (message, ...flags) => startWithStore("agent", "-m", message, "--json", ...flags),
    /** The answer to a slash command. */
    slash: async (command, ...flags) => (await start("agent", "-m", command, "--json", ...flags).exits(0)).reply,
    /** Runs one task with a single attempt, and gives it as it ended. */
    attempt: async (code = 0, more = {}, ...flags) =>
      (await run([task("a", [], more)], { retryLimit: 0 }, ...flags).exits(code)).tasks[0],
    /** The tool results in the last request. */
    results: () => model.requests.at(-1).results,
    asked: (count) => expect.poll(() => model.requests.length).toBeGreaterThanOrEqual(count),
  };
}

export function isAlive(pid) {
  try {
    process.kill(Number(pid), 0);
    return !(process.platform === "linux" && /\) Z /.test(fs.readFileSync(`/proc/${Number(pid)}/stat`, "utf8")));
  } catch {
    return false;
  }
}
