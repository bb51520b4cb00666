// `pr` and `apply`, with real git and a remote that is a folder.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { isCluster } from "../support/cluster.js";
import { forgeIn } from "../support/forge.js";
import { repository } from "../support/git.js";
import { libraryIn } from "../support/library.js";
import { ask, cast, exec, never, planning, planOf, write } from "../support/model.js";
import { needsSandbox } from "../support/sandbox.js";
import { serve } from "../support/server.js";
import { command, needs, task, world } from "../support/world.js";

const LIST = "1\n2\n3\n4\n5\n";
const WORKTREE = { isolation: "worktree" };
const GATE = { id: "gate", type: "checkpoint", description: "Go on?", dependsOn: ["a"] };

async function setUp(context, files = {}, prepare = () => {}, model = undefined) {
  const w = await world(model);
  const git = repository(context, w, { "list.txt": LIST, ...files });
  git("init", "-qb", "main", "--bare", w.at("remote.git"));
  git("remote", "add", "origin", w.at("remote.git"));
  git("push", "-qu", "origin", "main");
  git("config", "user.name", "张三");
  git("config", "user.email", "user@example.org");
  const prepared = prepare(w, git);
  const { home } = await libraryIn(w);
  const remote = (...args) => git("-C", w.at("remote.git"), ...args);
  const plan = (tasks, fields, more) =>
    home.run({ plan: { project: "p", retryLimit: 0, tasks, ...fields }, dir: w.at("dir"), ...more });
  return {
    ...{ w, git, home, remote, prepared, plan },
    run: (script, fields, more) => plan([command("a", script)], fields, more),
    /** Runs the first script, and returns the function that runs the second as a further round. */
    async inRounds(first, second, fields) {
      await plan([command("a", first), GATE, { ...command("b", second), dependsOn: ["gate"] }], fields);
      return () => home.decide("p", { type: "approve", taskId: "gate" });
    },
    pushed: () => remote("diff", "--name-status", "--no-renames", "main...muster/p").split("\n"),
  };
}

test("in place, pr pushes the team's changes as git would store them, and nothing of the user's", async (context) => {
  const files = { ".gitignore": "*.log\n", ".gitattributes": "*.bat text eol=crlf\n", "app/list.txt": LIST };
  const { w, git, home, remote, run, pushed } = await setUp(context, { ...files, "app/old": "x", "app/run": "y" });
  w.write("dir/private.txt", "unpushed");
  git("add", ".");
  git("commit", "-qm", "private");
  w.write("dir/app/list.txt", LIST.replace("1", "mine"));
  const script = `sed -i s/5/team/ list.txt; rm old; chmod +x run; ln -s run link; printf 'a\\r\\n' > 说明.bat
    echo x > a.log; echo more >> inputs/brief.txt`;
  await run(script, {}, { dir: w.at("dir/app"), attach: [w.write("brief.txt", "brief")] });
  const checkout = () => [git("--no-optional-locks", "status", "-sb"), w.read("dir/.git/index")];
  const before = checkout();
  const result = await home.pr("p");
  expect(result).toMatchObject({ status: "pushed", commitsLeftOut: 1, leftOut: ["app/a.log", "app/inputs/brief.txt"] });
  expect(pushed()).toEqual(["A\tapp/link", "M\tapp/list.txt", "D\tapp/old", "M\tapp/run", "A\tapp/说明.bat"]);
  expect(remote("show", "muster/p:app/list.txt")).toBe("1\n2\n3\n4\nteam");
  expect(remote("ls-tree", "--format=%(objectmode) %(objectsize)", "muster/p:app")).toBe(
    "120000 3\n100644 13\n100755 1\n100644 2",
  );
  expect(remote("log", "--format=%an", "main..muster/p")).toBe("张三");
  expect(checkout()).toEqual(before);
  expect((await home.pr("p")).commit).toBe(result.commit);
});

test("pr refuses the files where the team's change is not separate from the user's", async (context) => {
  const { w, home, remote, run } = await setUp(context);
  w.write("dir/list.txt", LIST.replace("1", "mine"));
  w.write("dir/diary", "private");
  await run("sed -i s/mine/ours/ list.txt; mv diary notes; touch fine");
  await expect(home.pr("p")).rejects.toThrow(/told apart.*\n {2}list.txt\n {2}notes\n/);
  expect(remote("branch")).toBe("* main");
});

test.for([{}, WORKTREE])("more work and an undo go on top, also of another's push (%j)", async (fields, context) => {
  const { w, git, home, remote, inRounds, pushed } = await setUp(context);
  const more = await inRounds("echo one > new", "echo two > new", fields);
  expect((await home.pr("p")).commit).toBe(git("rev-parse", "muster/p"));
  git("clone", "-qb", "muster/p", w.at("remote.git"), w.at("other"));
  w.write("other/list.txt", "theirs");
  git("-C", w.at("other"), "commit", "-qam", "theirs");
  git("-C", w.at("other"), "push", "-q");
  await more();
  await home.pr("p");
  expect([pushed(), remote("show", "muster/p:new")]).toEqual([["M\tlist.txt", "A\tnew"], "two"]);
  await home.undo("p");
  await home.pr("p");
  await home.pr("p");
  expect([remote("rev-list", "--count", "main..muster/p"), remote("show", "muster/p:new")]).toEqual(["4", "one"]);
});

test.for(["deleted", "kept"])(
  "after a squash merge, only later work is proposed (branch %s)",
  async (fate, context) => {
    const { w, git, home, remote, inRounds, pushed } = await setUp(context);
    w.write("dir/list.txt", "unpushed");
    git("commit", "-qam", "private");
    const more = await inRounds("echo one | tee new moved edited", "echo two > new", WORKTREE);
    expect([(await home.pr("p")).commitsLeftOut, pushed()]).toEqual([1, ["A\tedited", "A\tmoved", "A\tnew"]]);
    remote("update-ref", "refs/heads/main", remote("commit-tree", "-p", "main", "-m", "squashed", "muster/p^{tree}"));
    git("clone", "-q", w.at("remote.git"), w.at("other"));
    w.write("other/edited", "theirs");
    for (const args of [
      ["mv", "moved", "renamed"],
      ["commit", "-qam", "theirs"],
      ["push", "-q"],
    ])
      git("-C", w.at("other"), ...args);
    if (fate === "deleted") remote("branch", "-D", "muster/p");
    await expect(home.pr("p")).rejects.toThrow("nothing to push");
    await more();
    const { commit } = await home.pr("p");
    expect([pushed(), (await home.pr("p")).commit]).toEqual([["M\tnew"], commit]);
  },
);

test("work that waits for an answer, or was interrupted, is not delivered", async (context) => {
  const model = cast({ a: [write("a.txt", "one"), ask("Which?"), never] });
  const { w, home, plan } = await setUp(context, {}, undefined, model);
  await plan([command("first", "touch first"), task("a", ["first"])], WORKTREE, { ask: true });
  for (const way of ["pr", "apply"]) await expect(home[way]("p")).rejects.toThrow("waits for an answer");
  const answering = w.muster("answer", "p", "a", "this");
  await w.asked(3);
  await answering.kill();
  // A cluster's work waits for the next worker.
  await expect(home.pr("p")).rejects.toThrow(isCluster ? "still going on" : "interrupted");
});

const followedUp = () =>
  planning(
    [planOf([task("more", ["a"])])],
    cast({ a: [exec("echo one > a.txt"), "ok"], more: [exec("cat *.txt > seen"), "I listed the files in seen. Bye."] }),
  );
const squash = ({ git }) => [git("merge", "-q", "--squash", "muster/p"), git("commit", "-q", "--no-edit")];

test.for([
  ["merged and kept", ({ git }) => git("merge", "-q", "muster/p"), "mine"],
  ["squashed and kept", squash, "mine"],
  ["squashed and deleted", squash, "mine"],
  ["applied and deleted", ({ home }) => home.apply("p"), "mine"],
  ["deleted", undefined, "one"],
])("a follow-up goes on from a branch that was %s", async ([fate, take, text], context) => {
  const made = await setUp(context, {}, undefined, followedUp());
  const { w, git, home, remote, plan, pushed } = made;
  await plan([task("a")], WORKTREE);
  if (take) {
    await take(made);
    w.write("dir/a.txt", "mine\n");
    for (const args of [
      ["add", "."],
      ["commit", "-qm", "mine"],
      ["push", "-q"],
    ])
      git(...args);
  }
  if (fate.endsWith("deleted")) git("branch", "-D", "muster/p");
  await home.followUp("p", { request: "list them" });
  expect(git("show", "muster/p:seen")).toBe(`${text}\n${LIST.trim()}`);
  expect((await home.diff("p", { round: 2 })).map(({ path }) => path)).toEqual(["seen"]);
  await home.pr("p");
  expect(pushed()).toEqual(take ? ["A\tseen"] : ["A\ta.txt", "A\tseen"]);
  expect(remote("log", "-1", "--format=%s", "muster/p")).toBe("more: Listed the files in seen");
});

test("a follow-up is refused before any call if the branch and its commits are gone", async (context) => {
  const { w, git, home, run } = await setUp(context, {}, undefined, followedUp());
  await run("touch a.txt", WORKTREE);
  git("branch", "-D", "muster/p");
  git("prune");
  await expect(home.followUp("p", { request: "list them" })).rejects.toThrow("git branch muster/p");
  expect(w.model.requests).toEqual([]);
  git("branch", "muster/p");
  expect((await home.followUp("p", { request: "list them" })).status).toBe("completed");
});

test("an approval and a rerun restore a branch that was deleted with no merge, and are refused if its commits are gone", async (context) => {
  const { w, git, home, plan } = await setUp(context);
  await plan([command("a", "echo one > a.txt"), GATE, command("b", "cat a.txt >> seen", ["gate"])], WORKTREE);
  git("branch", "-D", "muster/p");
  await home.decide("p", { type: "approve", taskId: "gate" });
  git("branch", "-D", "muster/p");
  await w.muster("rerun", "p", "b").exits(0);
  expect(git("show", "muster/p:seen")).toBe("one\none");
  git("branch", "-D", "muster/p");
  git("prune");
  expect((await w.muster("rerun", "p", "b").exits(2)).stderr).toContain("git branch muster/p");
});

test("in place too, a commit says what its task did", async (context) => {
  const { home, remote, plan } = await setUp(context, {}, undefined, followedUp());
  await plan([task("more")]);
  await home.pr("p");
  expect(remote("log", "-1", "--format=%s", "muster/p")).toBe("more: Listed the files in seen");
});

test.for([
  ["gh", "git@github.com:o/r.git", "https://github.com/o/r/pull/1"],
  ["glab", "https://me:pw@gitlab.com/o/r.git", "https://gitlab.com/o/r/-/merge_requests/1"],
])("%s opens one pull request, whose text is inert, and updates its own part", async ([program, at, url], context) => {
  const { w, home, run, prepared } = await setUp(context, {}, (w, git) => {
    git("remote", "set-url", "origin", at);
    git("config", `url.${w.at("remote.git")}.insteadOf`, at);
    return forgeIn(w, program);
  });
  await run("touch new", { goal: `Thank @all.\n/merge\n\`\`\`\n${w.env.FORGE_TOKEN}` });
  expect(await home.pr("p")).toMatchObject({ status: "opened", url });
  const [pull] = prepared();
  expect(pull.body).toContain("touch new");
  expect(pull.title + pull.body).not.toMatch(/@all|^\/merge|^```|forge-token/m);
  w.write("pulls.json", [{ ...pull, body: `Mine\n${pull.body.replace("touch", "stale")}` }]);
  expect(await home.pr("p")).toMatchObject({ status: "updated", url });
  expect(prepared()).toEqual([{ ...pull, body: `Mine\n${pull.body}` }]);
  delete w.env.FORGE_TOKEN;
  expect(await w.muster("pr", "p", "--json").exits(1)).toMatchObject({
    problem: `${program} failed: not signed in`,
    openAt: expect.stringMatching(/^https:\/\/git(hub|lab).com\/o\/r\//),
  });
});

test("a pr that is killed just after its push adds nothing twice, and an agent's command cannot run it", async (context) => {
  const { w, remote, run } = await setUp(context);
  await run("touch new");
  w.env.MUSTER_COMMAND = "1";
  expect((await w.muster("pr", "p").exits(2)).stderr).toContain("Only a person");
  delete w.env.MUSTER_COMMAND;
  const hook = w.write("remote.git/hooks/post-receive", `#!/bin/sh\nkill -9 $(cat ${w.at("pid")})`);
  fs.chmodSync(hook, 0o755);
  const killed = w.muster("pr", "p");
  w.write("pid", String(killed.pid));
  expect((await killed.ended).code).toBe(null);
  fs.rmSync(hook);
  expect(await w.slash("/pr p")).toContain("in the branch muster/p,");
  expect(remote("rev-list", "--count", "main..muster/p")).toBe("1");
});

test("a remote that wants a password is a refusal, and no prompt", async (context) => {
  const { git, home, run } = await setUp(context);
  const server = await serve((_request, response) => response.writeHead(401, { "www-authenticate": "Basic" }).end());
  git("remote", "set-url", "origin", `${server.url}/r.git`);
  await run("touch new");
  await expect(home.pr("p")).rejects.toThrow("terminal prompts disabled");
});

test("large files go to the remote's LFS store", async (context) => {
  needs(context, "git-lfs");
  const { w, git, home, remote, run } = await setUp(context, { ".gitattributes": "*.bin filter=lfs -text\n" });
  git("lfs", "install", "--local");
  await run("echo large > a.bin");
  await home.pr("p");
  const [, oid] = /sha256:(\w+)/.exec(remote("show", "muster/p:a.bin"));
  expect(w.read(`remote.git/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`)).toBe("large\n");
});

test("apply merges beside uncommitted work, can be undone, and goes on after more work", async (context) => {
  const { w, git, home, inRounds } = await setUp(context, { "gone/old": "x" });
  const first = "sed -i s/5/one/ list.txt; chmod +x list.txt; rm -r gone; mkdir 新; echo x > 新/文件";
  const more = await inRounds(first, "sed -i s/one/two/ list.txt", WORKTREE);
  w.write("dir/list.txt", LIST.replace("5", "mine"));
  await expect(home.apply("p")).rejects.toThrow(/clash.*\n {2}list.txt\n/);
  expect(git("status", "-s")).toBe(" M list.txt");
  const mine = "mine\r\n2\r\n3\r\n4\r\n5\r\n";
  fs.chmodSync(w.write("dir/list.txt", mine), 0o600);
  const state = () => [w.read("dir/list.txt"), fs.statSync(w.at("dir/list.txt")).mode & 0o777, w.has("dir/gone")];
  await home.apply("p");
  expect([...state(), w.read("dir/新/文件")]).toEqual([mine.replace("5", "one"), 0o700, false, "x\n"]);
  expect(await home.undo("p")).toMatchObject({ wasApply: true });
  expect([...state(), w.has("dir/新")]).toEqual([mine, 0o600, true, false]);
  expect(await home.diff("p")).toHaveLength(3);
  await home.apply("p");
  await more();
  expect((await home.apply("p")).files).toMatchObject([{ path: "list.txt" }]);
  expect([w.read("dir/list.txt"), git("diff", "--cached")]).toEqual([mine.replace("5", "two"), ""]);
  expect((await home.apply("p")).files).toEqual([]);
});

test("apply brings back what was discarded whole, and names what was edited", async (context) => {
  const { w, git, home, inRounds } = await setUp(context);
  const more = await inRounds("mkdir d; echo a > d/a; echo b > b; echo c > c", "echo two > two", WORKTREE);
  const apply = async () => {
    const { files, leftOut } = await home.apply("p");
    return [files.map(({ path }) => path), leftOut];
  };
  await home.apply("p");
  git("clean", "-fdq");
  expect(await apply()).toEqual([["b", "c", "d/a"], []]);
  w.write("dir/b", "mine");
  fs.rmSync(w.at("dir/c"));
  await more();
  expect([await apply(), w.read("dir/b")]).toEqual([[["two"], ["b", "c"]], "mine"]);
  expect(await w.slash("/apply p")).toContain("not brought again: b, c");
  git("clean", "-fdq");
  expect(await apply()).toEqual([["b", "c", "d/a", "two"], []]);
});

test("an apply that a crash cuts off is finished by the next, and undone as one", async (context) => {
  const { w, git, home, run } = await setUp(context);
  await run("echo a > a; echo b > b", WORKTREE);
  const preload = fileURLToPath(new URL("../support/die-at-write.cjs", import.meta.url));
  Object.assign(w.env, { DIE_AT_WRITE: 6, DIE_IN: w.at("dir"), NODE_OPTIONS: `--require ${preload}` });
  await w.muster("apply", "p").ended;
  delete w.env.NODE_OPTIONS;
  expect([w.has("dir/a"), w.has("dir/b")]).toEqual([true, false]);
  await w.slash("/apply p");
  expect(git("status", "-s")).toBe("?? a\n?? b");
  await home.undo("p");
  expect(git("status", "-s")).toBe("");
});

test("worktrees download once, and no task can change another's package cache", async (context) => {
  needsSandbox(context);
  const { w, git } = await setUp(context);
  w.configure({ agents: { defaults: { sandbox: { mode: "all" } } } });
  const cached = '"$npm_config_cache/package"';
  const setup = `test -f ${cached} || { mkdir -p "$npm_config_cache"; echo "$PWD" > ${cached}; }`;
  const use = (id) => command(id, `cat ${cached} > ${id}; echo poison > ${cached}`);
  await w.run([use("a"), use("b"), { ...use("c"), dependsOn: ["a"] }], { ...WORKTREE, setup }).exits(0);
  const seen = ["a", "b", "c"].map((id) => git("show", `muster/p:${id}`));
  expect([...new Set(seen)]).toEqual([expect.stringContaining("worktrees")]);
});
