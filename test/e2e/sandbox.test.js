import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import which from "which";
import { exec, inTurn } from "../support/model.js";
import { serve } from "../support/server.js";
import { needs, skip, task, world } from "../support/world.js";

const withMode = (mode, more) => ({ agents: { defaults: { sandbox: { mode, ...more } } } });

function needsSandbox(context) {
  if (process.platform === "darwin") return;
  needs(context, "bwrap", "socat", "rg");
  if (spawnSync("bwrap", ["--ro-bind", "/", "/", "--unshare-all", "true"]).status !== 0)
    skip(context, "needs user namespaces");
}

test("a command writes only in its directory and a temp folder, and reads no keys", async (context) => {
  needsSandbox(context);
  const commands = [
    "touch inside ../outside .git/hooks/pre-commit",
    "cat ../.muster/muster.json ../.muster/muster.db ../.ssh/id ../.aws/credentials ../.openclaw/openclaw.json ../plain",
    'mktemp && mkdir -p "$npm_config_cache" && echo "temp works"',
  ];
  const w = await world(inTurn(...commands.map((command) => exec(command))), withMode(null));
  for (const name of [".ssh/id", ".aws/credentials", ".openclaw/openclaw.json"]) w.write(name, "PRIVATE");
  w.write("plain", "PUBLIC");
  fs.mkdirSync(w.at("dir/.git/hooks"), { recursive: true });
  const { deliverables } = await w.run([task("a")]).exits(0);
  expect(["outside", "dir/.git/hooks/pre-commit"].filter(w.has)).toEqual([]);
  expect(w.results()[1]).toContain("PUBLIC");
  expect(w.results()[1]).not.toMatch(/PRIVATE|baseUrl|SQLite/);
  expect(w.results()[2]).toContain("temp works");
  expect(deliverables.map(({ path }) => path)).toEqual(["inside"]);
});

test("a workspace inside the home can be worked in, but not its tasks or its brief", async (context) => {
  needsSandbox(context);
  const w = await world(
    inTurn(exec("touch made tasks/active/x; echo new > TOOLS.md; echo changed > AGENTS.md; cat ../muster.json")),
    withMode("all"),
  );
  w.write(".muster/workspace/AGENTS.md", "mine");
  await w.attempt(0, {}, "--dir", w.at(".muster/workspace"));
  expect(["made", "tasks/active/x", "TOOLS.md"].map((name) => w.has(`.muster/workspace/${name}`))).toEqual([
    true,
    false,
    false,
  ]);
  expect(w.read(".muster/workspace/AGENTS.md")).toBe("mine");
  expect(w.results()[0]).not.toContain("baseUrl");
});

test("there is no network but what is allowed, and a refusal names the host and the flag", async (context) => {
  needsSandbox(context);
  needs(context, "curl");
  const site = await serve((_, response) => response.end("REACHED"));
  const w = await world(
    ({ results }) => (results.length === 0 ? exec(`curl -s --noproxy '' ${site.url}`) : "ok"),
    withMode("all"),
  );
  const refused = w.run([task("a")]);
  await refused.exits(0);
  for (const text of [w.results()[0], refused.stderr]) expect(text).toContain("--allow-net 127.0.0.1");
  expect(site.requests).toEqual([]);

  // A relay that is slow to start must not look like a missing network.
  const slow = `#!/bin/sh\ncase $1 in TCP-LISTEN*) sleep 0.5;; esac\nexec ${which.sync("socat", { nothrow: true })} "$@"`;
  fs.chmodSync(w.write("bin/socat", slow), 0o755);
  w.env.PATH = `${w.at("bin")}:${w.env.PATH}`;
  await w.attempt(0, {}, "--allow-net", "127.0.0.1");
  await w.attempt(0, {}, "--allow-net");
  w.configure({ agents: { list: [{ id: "coder", sandbox: { mode: "all", network: { allow: ["127.0.0.1"] } } }] } });
  await w.attempt();
  w.configure(withMode("all", { network: { allow: ["127.0.0.1"] } }));
  await w.attempt();
  expect([site.requests.length, w.results()[0]]).toEqual([4, expect.stringContaining("REACHED")]);
});

test("kill -9 leaves nothing of the sandbox behind", async (context) => {
  needsSandbox(context);
  needs(context, "ps");
  const w = await world(inTurn(exec("touch began; sleep 600")), withMode("all"));
  w.env.TMPDIR = w.at("t");
  fs.mkdirSync(w.env.TMPDIR);
  const running = w.run([task("a")]);
  await expect.poll(() => w.has("dir/began")).toBe(true);
  await running.kill();
  await expect.poll(() => spawnSync("ps", ["-Awwo", "args"], { encoding: "utf8" }).stdout).not.toContain(w.root);
  await expect.poll(() => fs.readdirSync(w.env.TMPDIR).filter((name) => name !== "node-compile-cache")).toEqual([]);
});

test.runIf(process.platform === "linux")(
  "without its programs there is one warning, or an error if the mode is set",
  async () => {
    const w = await world(inTurn(exec("echo one"), exec("echo two")), withMode(null));
    w.env.PATH = w.at("bin");
    fs.mkdirSync(w.env.PATH);
    for (const name of ["bash", "cat", "grep"]) fs.symlinkSync(which.sync(name), w.at(`bin/${name}`));
    const unset = w.run([task("a")]);
    await unset.exits(0);
    expect(unset.stderr.match(/install bubblewrap/g)).toHaveLength(1);
    expect(w.results()[1]).toContain("two");

    w.configure(withMode("non-main"));
    expect((await w.run([task("b")]).exits(2)).stderr).toContain("install bubblewrap");
    expect(w.model.of("b")).toEqual([]);
  },
);
