// What the history holds, and where a team may work.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { gateway } from "../support/gateway.js";
import { repository } from "../support/git.js";
import { libraryIn } from "../support/library.js";
import { call, cast, exec, inTurn, write } from "../support/model.js";
import { outsideAgent, own } from "../support/outside.js";
import { needsSandbox } from "../support/sandbox.js";
import { treeOf } from "../support/trees.js";
import { needs, task, world } from "../support/world.js";

const COMMIT = "git -c user.name=agent -c user.email=agent@example.org commit -q";
const SANDBOXED = { agents: { defaults: { sandbox: { mode: "all" } } } };

test("with no sandbox, repositories and ignored files come back, and only what can be made again does not", async (context) => {
  const w = await world(
    cast({
      wipe: [exec("rm -rf .git * .gitignore")],
      commit: [exec(`echo more >> app.txt; ${COMMIT} -am theirs`)],
      look: [exec("touch app.txt; git status")],
      init: [exec(`mkdir fresh; cd fresh; git init -q; ${COMMIT} --allow-empty -m first`)],
    }),
  );
  const git = repository(context, w, {
    "app.txt": "app\n",
    ".gitignore": "*.csv\n",
    "node_modules/patched.js": "mine",
  });
  git("init", "-q", "vendor/lib");
  const kept = {
    "data.csv": "ignored",
    "venv/notes.md": "no environment",
    "tool/pyvenv.cfg": "",
    "tool/main.py": "a project",
  };
  const leftOut = ["node_modules/x/index.js", "env/pyvenv.cfg", "env/lib/x.py", "target/CACHEDIR.TAG", "target/big"];
  for (const [name, text] of [...Object.entries(kept), ...leftOut.map((name) => [name, ""])])
    w.write(`dir/${name}`, text);
  const { home, run, changes } = await libraryIn(w);
  const before = treeOf(w.at("dir"));
  expect((await run("wipe", "wipe")).finalMessage).toContain("vendor/lib/.git/ (deleted)");
  await home.undo("wipe");
  const isLeftOut = (path) => leftOut.includes(path) || ["node_modules/x", "env/lib"].includes(path);
  expect(treeOf(w.at("dir"))).toEqual(Object.fromEntries(Object.entries(before).filter(([path]) => !isLeftOut(path))));

  const head = git("rev-parse", "HEAD");
  await run("commit", "commit");
  expect(await changes("commit")).toEqual(["changed app.txt", "changed .git/"]);
  await home.undo("commit");
  expect([git("rev-parse", "HEAD"), git("status", "--porcelain", "-uno")]).toEqual([head, ""]);
  await home.redo("commit");
  git("commit", "-qm", "mine", "--allow-empty");
  await home.undo("commit");
  expect([git("log", "--format=%s"), w.read("dir/app.txt")]).toEqual(["mine\ntheirs\nstart", "app\n"]);
  git("fsck", "--strict");

  await run("look", "look");
  await expect(home.undo("look")).rejects.toThrow("nothing to undo");
  await run("init", "init");
  git("-C", "fresh", "commit", "-qm", "mine", "--allow-empty");
  await home.undo("init");
  expect(git("-C", "fresh", "log", "--format=%s")).toBe("mine\nfirst");
});

test("in the sandbox, the user's repositories and large files are read-only, and the team's own are not", async (context) => {
  needsSandbox(context);
  const w = await world(
    cast({
      a: [
        exec("rm -rf .git vendor/lib/.git; mv vendor moved; echo x > big.bin; git status --short"),
        write("big.bin", "x"),
        exec("git init -q fresh; truncate -s 101M own.bin"),
        exec(
          `${COMMIT.replace("git", "git -C fresh")} --allow-empty -m first && truncate -s 102M own.bin && echo allowed`,
        ),
      ],
      b: [exec(`echo x > big.bin; ${COMMIT} --allow-empty -m theirs`)],
    }),
    SANDBOXED,
  );
  const git = repository(context, w, { "app.txt": "app\n" });
  git("init", "-q", "vendor/lib");
  fs.truncateSync(w.write("dir/big.bin", ""), 100_000_001);
  const running = w.run([task("a")]);
  await running.exits(0);
  expect(running.stderr.match(/Too large.*big.bin.*--allow-large/g)).toHaveLength(1);
  expect(w.results()).toEqual(
    ["?? big.bin", "--allow-large", "Exit code 0", "allowed"].map((part) => expect.stringContaining(part)),
  );
  expect([fs.statSync(w.at("dir/big.bin")).size, w.has("dir/vendor/lib/.git/HEAD")]).toEqual([100_000_001, true]);

  const { home, run } = await libraryIn(w);
  const { finalMessage } = await run("q", "b", { allowGit: true, allowLarge: true });
  expect(finalMessage).toContain("big.bin (changed) - no copy");
  expect(git("log", "--format=%s")).toBe("theirs\nstart");
  expect((await home.undo("q")).lost).toEqual(["big.bin"]);
  expect(git("log", "--format=%s")).toBe("start");
});

test("a large file that command after command rewrites is not copied each time, and each round of it comes back", async (context) => {
  needs(context, "git");
  const rewrite = exec("head -c 9000000 /dev/urandom > data.db");
  const w = await world(cast({ a: [rewrite, rewrite, rewrite], b: Array(5).fill(rewrite) }));
  const { home, run } = await libraryIn(w);
  const contents = [];
  for (const id of ["a", "b"]) contents.push(await run(id, id).then(() => fs.readFileSync(w.at("dir/data.db"))));
  const files = fs.readdirSync(w.at(".muster/history"), { recursive: true });
  expect(
    files.filter((file) => fs.statSync(w.at(`.muster/history/${file}`)).size > 1e6),
    "the last of a, and the first three of b",
  ).toHaveLength(4);
  await home.undo("b");
  expect(fs.readFileSync(w.at("dir/data.db")).equals(contents[0])).toBe(true);
  await home.undo("a");
  expect(w.has("dir/data.db")).toBe(false);
  await home.redo("a");
  await home.redo("b");
  expect(fs.readFileSync(w.at("dir/data.db")).equals(contents[1])).toBe(true);
});

test("an outside agent's changes and a program's own tool's can be undone, also over HTTP", async (context) => {
  needs(context, "git");
  const agent = await outsideAgent(inTurn(own("edit", "draft", "theirs")));
  const w = await world(inTurn(call("shred", {})), { agents: { entries: { writer: { runtime: agent.runtime } } } });
  w.write("dir/draft", "mine");
  const { home, run, changes } = await libraryIn(w);
  await home.run({ plan: { project: "p", tasks: [task("a", [], { agentId: "writer" })] }, dir: w.at("dir") });
  await home.addTool({ name: "shred", description: "Shreds", run: (_, { dir }) => fs.rmSync(`${dir}/draft`) });
  await run("q", "b");
  expect(await changes("q")).toEqual(["deleted draft"]);

  const api = await gateway(w);
  const { files } = await api.get("/v1/projects/p/diff?stat=true");
  expect(files).toEqual([{ path: "draft", change: "changed", added: 1, removed: 1 }]);
  expect((await api.request("POST", "/v1/projects/p/undo", {})).status).toBe(409);
  const undo = () => api.request("POST", "/v1/projects/q/undo", {}, { "idempotency-key": "once" });
  expect(await undo()).toEqual(await undo());
  await api.post("/v1/projects/p/undo", {});
  expect(w.read("dir/draft")).toBe("mine");
});

test("no project takes over a folder, nor works in the home, and one that only reads leaves no history", async () => {
  const w = await world(inTurn(call("read", { path: "." })));
  w.write("work/site/README.md", "mine");
  const { home, run } = await libraryIn(w);
  expect(await run("site", "a", { dir: undefined })).toMatchObject({ project: "site", dir: w.at("work/site-2") });
  expect(w.has(".muster/history")).toBe(false);
  w.write("work/half/README.md", "mine");
  await expect(
    home.run({ plan: { project: "half", tasks: [task("a", [], { status: "done" }), task("b")] } }),
  ).rejects.toThrow("--dir");
  fs.symlinkSync(w.root, w.at("link"));
  for (const dir of [w.root, "/", w.at("link"), w.at(".muster"), w.at(".muster/agents"), w.at(".muster/history/x")])
    await expect(run("p", "a", { dir })).rejects.toThrow("not work in");
});

test("a diff masks the secrets on both sides of an env file, wherever they occur", async () => {
  const w = await world(
    cast({ rotate: [exec("cut -d= -f2 .env > old.txt; echo TOKEN=new-made-up-0123456789 > .env")] }),
  );
  w.write("dir/.env", "TOKEN=old-made-up-0123456789\n");
  await w.run([task("rotate")]).exits(0);
  const { files } = await w.muster("diff", "p", "--json").exits(0);
  const lines = files.flatMap(({ patch }) => patch.match(/^[+-][^+-].*/gm));
  expect(lines).toEqual(["-TOKEN=", "+TOKEN=", "+"].map((start) => `${start}[secret hidden by Muster]`));
});

test("a command that changes nothing adds nothing to the history, even beside a new folder", async () => {
  const w = await world(cast({ a: [exec("true"), exec("true")] }));
  w.write("dir/src/app.txt", "app\n");
  await (await libraryIn(w)).run("p", "a");
  const [archive] = fs.readdirSync(w.at(".muster/history"));
  const count = ["--git-dir", w.at(`.muster/history/${archive}`), "rev-list", "--count", "main"];
  expect(execFileSync("git", count, { encoding: "utf8" })).toBe("1\n");
});
