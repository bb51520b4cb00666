// `isolation: "worktree"`, with real git.
import fs from "node:fs";
import { expect, test } from "vitest";
import which from "which";
import { isCluster } from "../support/cluster.js";
import { repository } from "../support/git.js";
import { call, cast, exec, fail, never, pass, write } from "../support/model.js";
import { command, needs, statuses, task, world } from "../support/world.js";

const WORKTREES = isCluster ? "work/.muster-cluster/worktrees" : ".muster/worktrees";

const ISOLATED = { isolation: "worktree", retryLimit: 0 };

async function inRepository(context, scripts, files = { "list.txt": "one\n" }, config = {}) {
  const w = await world(typeof scripts === "function" ? scripts : cast(scripts), config);
  w.git = repository(context, w, files);
  w.onBranch = (file) => w.git("show", `muster/p:${file}`);
  w.subjects = () => w.git("log", "--format=%s", "main..muster/p").split("\n").reverse();
  w.expectTidy = () => {
    expect(w.git("worktree", "list").split("\n")).toHaveLength(1);
    expect(w.has(WORKTREES) ? fs.readdirSync(w.at(WORKTREES)) : []).toEqual([]);
    expect(w.git("fsck", "--no-dangling")).toBe("");
  };
  /** An answer that is held until another task's work is on the branch. */
  w.after = (id, answer) =>
    expect
      .poll(() => w.subjects().join())
      .toContain(`${id}:`)
      .then(() => answer);
  return w;
}

/** `a` lands first, and only once `b` has begun from the same commit. */
const racing = (get, a, b) => ({
  a: [
    a[0],
    () =>
      expect
        .poll(() => get().model.last("b"))
        .toBeTruthy()
        .then(() => "a is done"),
  ],
  b: [b[0], () => get().after("a", "b is done"), ...b.slice(1)],
});

test("work lands on the project's branch, and the user's checkout, index, hooks and branches are untouched", async (context) => {
  const w = await inRepository(context, {
    a: [exec("cat list.txt > seen.txt; ls > 目录.txt")],
    b: [exec("git checkout -qb stray; git rm -q list.txt")],
    c: [exec("cat seen.txt; ls")],
  });
  w.write("dir/staged.txt", "staged");
  w.git("add", ".");
  w.write("dir/list.txt", "unsaved");
  w.write("dir/untracked.txt", "mine");
  for (const hook of ["pre-commit", "post-commit", "post-index-change"])
    fs.chmodSync(
      w.write(`dir/.git/hooks/${hook}`, `#!/bin/sh\ntest -z "$GIT_AUTHOR_NAME" || touch ${w.at("hooked")}`),
      0o755,
    );
  const view = () => [w.git("status", "--porcelain", "--branch"), w.git("diff", "HEAD"), w.git("rev-parse", "HEAD")];
  const before = view();

  const running = w.run([task("a"), task("b"), task("c", ["a", "b"])], ISOLATED);
  const project = await running.exits(0);
  expect(running.stderr).toContain("uncommitted work");
  expect([view(), w.has("hooked")]).toEqual([before, false]);
  expect(w.results()[0]).toMatch(/one\nseen.txt\n目录.txt\n/);
  expect([w.subjects().sort(), w.git("rev-parse", "stray")]).toEqual([["a: do a", "b: do b"], before[2]]);
  expect(project.deliverables.map(({ path }) => path)).toEqual(["list.txt", "seen.txt", "目录.txt"]);
  expect(project.finalMessage).toContain("merge muster/p");
  w.expectTidy();
});

test("a conflict goes back to the task's agent, and no marker reaches the branch", async (context) => {
  const b = [write("list.txt", "from b\n"), exec("cat list.txt"), "left as it is", write("list.txt", "from both\n")];
  const w = await inRepository(
    context,
    racing(() => w, [write("list.txt", "from a\n")], b),
  );
  await w.run([task("a"), task("b")], ISOLATED).exits(0);
  expect(w.results()[1]).toMatch(/<{7}.*\nfrom a\n={7}\nfrom b\n>{7}/);
  expect(w.model.last("b").user.match(/conflicts with this task's in: list.txt/g)).toHaveLength(2);
  expect([w.onBranch("list.txt"), w.subjects()]).toEqual(["from both", ["a: do a", "b: do b"]]);
  w.expectTidy();
});

test("an output that an agent was shown at its start is not written over after a merge has changed it", async (context) => {
  const b = [
    write("use.txt", "two"),
    write("list.txt", "one\ntwo\n"),
    exec("echo two >> list.txt; echo one > use.txt"),
  ];
  const w = await inRepository(
    context,
    racing(() => w, [write("list.txt", "one\nfrom a\n")], b),
  );
  const verify = "! grep 'from a' list.txt || grep one use.txt";
  await w.run([task("a"), task("b", [], { outputs: "list.txt", verify })], ISOLATED).exits(0);
  expect(w.onBranch("list.txt")).toBe("one\nfrom a\ntwo");
});

test("of two tasks that pass alone and fail together, the second is sent back, and the branch always passes", async (context) => {
  const files = {
    "lib.sh": "greet() { echo hi; }\n",
    "check.sh": "set -e; . ./lib.sh; for f in use-*; do . ./$f; done",
    "use-1": "greet",
  };
  const rename = exec("sed -i.bak s/greet/hello/ lib.sh use-1; rm *.bak");
  const w = await inRepository(
    context,
    racing(() => w, [rename], [write("use-2", "greet"), write("use-2", "hello")]),
    files,
  );
  await w
    .run(
      ["a", "b"].map((id) => task(id, [], { verify: "sh check.sh" })),
      ISOLATED,
    )
    .exits(0);
  expect(w.model.last("b").user).toMatch(/greet: .*not found[\s\S]*as merged/);
  expect([w.onBranch("use-2"), w.subjects()]).toEqual(["hello", ["a: do a", "b: do b"]]);
  w.expectTidy();
});

test.for([
  ["worktree add", "after"],
  ["cherry-pick", "before"],
  ["cherry-pick", "after"],
  ["update-ref -m muster", "before"],
  ["update-ref -m muster", "after"],
])("a kill around git %j loses no work and merges nothing twice", async ([verb, when], context) => {
  const lines = (first, last) => `${first}\n2\n3\n4\n5\n${last}\n`;
  const scripts = racing(() => w, [write("list.txt", lines("a", "6"))], [write("list.txt", lines("1", "b"))]);
  const w = await inRepository(context, scripts, { "list.txt": lines("1", "6") });
  // Git itself, but for one call of `b`'s, where it stops until Muster has been killed.
  const isDue = verb === "worktree add" ? "true" : `git log --format=%s muster/p 2>/dev/null | grep -q ^a:`;
  const pause = `touch ${w.at("paused")}; until test -e ${w.at("killed")}; do sleep 0.02; done; exit 1`;
  const shim = `#!/bin/sh
    git() { ${which.sync("git")} "$@"; }
    case "$*" in *"${verb}"*) if ! test -e ${w.at("paused")} && (cd ${w.at("dir")}; ${isDue}); then
      ${when === "after" ? 'git "$@";' : ""} ${pause}
    fi; esac
    git "$@"`;
  fs.chmodSync(w.write("bin/git", shim), 0o755);
  w.env.PATH = `${w.at("bin")}:${w.env.PATH}`;

  const running = w.run([task("a"), task("b", [], { verify: "grep a list.txt" })], ISOLATED);
  await expect.poll(() => w.has("paused")).toBe(true);
  await running.kill();
  w.write("killed", "");
  await w.muster("resume", "p").exits(0);
  expect([`${w.onBranch("list.txt")}\n`, w.subjects()]).toEqual([lines("a", "b"), ["a: do a", "b: do b"]]);
  expect(w.model.requests).toHaveLength(4);
  w.expectTidy();
});

test("what a check leaves behind is not committed, even if a crash comes in the middle of it", async (context) => {
  const w = await inRepository(context, { a: [write("new.txt", "work")] });
  const verify = `echo junk | tee junk.txt; test -e ${w.at("began")} || { touch ${w.at("began")}; sleep 600; }`;
  const running = w.run([task("a", [], { verify })], ISOLATED);
  await expect.poll(() => w.has("began")).toBe(true);
  await running.kill();
  await w.muster("resume", "p").exits(0);
  expect(w.git("diff", "--name-only", "main", "muster/p")).toBe("new.txt");
});

test.for([[false], [true]])(
  "cancel removes every worktree, also of a process that died (%j)",
  async ([isDead], context) => {
    const w = await inRepository(context, { a: [write("half.txt", "x"), never] });
    const running = w.run([task("a")], ISOLATED);
    await w.asked(2);
    if (isDead) await running.kill();
    await w.muster("cancel", "p").exits(0);
    await running.ended;
    expect(w.git("diff", "main", "muster/p")).toBe("");
    w.expectTidy();
  },
);

test("a failed task's files stay off the branch, and are there for its next attempt", async (context) => {
  const w = await inRepository(context, { a: [write("half.txt", "half"), fail("no"), exec("cat half.txt")] });
  await w.run([task("a")], ISOLATED).exits(1);
  expect(w.git("diff", "main", "muster/p")).toBe("");
  await w.muster("retry", "p", "a").exits(0);
  expect([w.results(), w.onBranch("half.txt")]).toEqual([[expect.stringContaining("half")], "half"]);
  w.expectTidy();
});

test("setup prepares each worktree, in a subfolder too, and what it makes is not committed", async (context) => {
  const w = await inRepository(context, {}, { "app/main.txt": "x", ".gitignore": "*.log" });
  const tasks = [
    command("a", "cp tool a.txt; date | tee noise.log kept.log", [], { outputs: "kept.log" }),
    command("b", "cp tool b.txt"),
  ];
  const plan = w.write("p.json", { ...ISOLATED, setup: "echo ready > tool; pwd > main.txt", tasks });
  const { deliverables } = await w.muster("run", "--plan", plan, "--dir", "dir/app", "--json").exits(0);
  expect(deliverables.map(({ path }) => path)).toEqual(["a.txt", "b.txt", "kept.log"]);
  expect(w.git("diff", "--name-only", "main", "muster/p")).toBe("app/a.txt\napp/b.txt\napp/kept.log");
});

test("a setup that fails is the attempt's failure, before any model is asked", async (context) => {
  const w = await inRepository(context, {});
  const { blockedReason } = await w.run([task("a")], { ...ISOLATED, setup: "echo no $((1+1)); false" }).exits(1);
  expect([blockedReason, w.model.requests]).toEqual([expect.stringMatching(/setup[\s\S]*no 2/), []]);
  await w.muster("rerun", "p", "--plan", w.write("p.json", { ...ISOLATED, tasks: [task("a")] })).exits(0);
});

test("in the sandbox an agent can read its history, and cannot write the user's checkout or repository", async (context) => {
  needs(context, "bwrap", "socat", "rg");
  const a = ({ number }) =>
    number > 1 ? "done" : exec(`touch new.txt ${w.at("dir/x")}; git branch mine; git log --format=%s; git status -s`);
  const w = await inRepository(context, { a }, undefined, { agents: { defaults: { sandbox: { mode: "all" } } } });
  await w.run([task("a", [], { verify: "test -e new.txt" })], ISOLATED, "--allow-git").exits(0);
  expect(w.results()[0]).toMatch(/^start$[\s\S]*\?\? new.txt/m);
  expect([w.git("status", "-s"), w.git("branch", "--list", "mine")]).toEqual(["", ""]);
  expect(w.git("diff", "--name-only", "main", "muster/p")).toBe("new.txt");
});

test("a rerun builds on the branch, and is refused while the user has that checked out", async (context) => {
  const w = await inRepository(context, {});
  await w.run([command("a", "echo more >> list.txt")], ISOLATED).exits(0);
  w.git("checkout", "-q", "muster/p");
  expect((await w.muster("rerun", "p", "a").exits(2)).stderr).toContain("is checked out");
  w.git("checkout", "-q", "main");
  await w.muster("rerun", "p", "a").exits(0);
  expect(w.onBranch("list.txt")).toBe("one\nmore\nmore");
  expect((await w.run([command("a", "true")], { ...ISOLATED, project: "新 项目..lock" }).exits(0)).branch).toMatch(
    /^muster\/新/,
  );
});

test("outside a repository, or in one with no commit, nothing starts", async (context) => {
  needs(context, "git");
  const w = await world();
  expect((await w.run([task("a")], ISOLATED).exits(2)).stderr).toContain("need a git repository");
  repository(context, w)("update-ref", "-d", "HEAD");
  expect((await w.run([task("a")], ISOLATED).exits(2)).stderr).toContain("Make a first commit");
  expect(await w.muster("status", "--json").exits(0)).toEqual([]);
});

test.for([
  [[], "worktree"],
  [["a"], undefined],
])(
  "a planner's coders get worktrees only if they run side by side, and its tester reviews them (%j)",
  async ([after, isolation], context) => {
    const tasks = [task("a"), task("b", after), task("test", ["a", "b"], { agentId: "tester" })];
    const w = await inRepository(context, (request) =>
      request.task ? pass(request, "ok") : call("submit_plan", { project: "p", tasks }),
    );
    const project = await w.muster("run", "two things", "--dir", "dir", "--json").exits(0);
    expect([project.isolation, project.tasks[2].reviews, statuses(project).test]).toEqual([
      isolation,
      ["a", "b"],
      "done",
    ]);
  },
);

test("what lands is what passed: with its outputs and a formatter's changes, and no leftovers of a check", async (context) => {
  const made = "mkdir -p src/venv lib; touch src/venv/a.py lib/x.py a.tmp-1234567890abcdef; echo bad > a.txt";
  const w = await inRepository(context, { a: [exec(made), "done", write("ok", "")] }, { ".gitignore": "lib/" });
  const verify = ["date +%N > coverage.out", "test -e ok", "echo good | tee a.txt built.js"];
  const running = w.run([task("a", [], { verify, outputs: ["src/venv/a.py", "built.js"] })], ISOLATED);
  expect((await running.exits(0)).deliverables.map(({ path }) => path)).toEqual([
    "a.txt",
    "built.js",
    "ok",
    "src/venv/a.py",
  ]);
  expect([w.onBranch("a.txt"), running.stderr]).toEqual(["good", expect.stringContaining("not on the branch: lib/.")]);
});

test("a conflict that git cannot mark tells the agent where its own version is", async (context) => {
  const takeOwn = ({ user }) => exec(`git show ${/git show (\w{40})/.exec(user)[1]}:data.bin > data.bin`);
  const w = await inRepository(
    context,
    racing(() => w, [exec("printf 'a\\0' > data.bin")], [exec("printf 'b\\0' > data.bin"), takeOwn]),
  );
  await w.run([task("a"), task("b")], ISOLATED).exits(0);
  expect(w.onBranch("data.bin")).toBe("b\0");
});

test("while the user has the branch checked out the work waits, and then lands on what they committed", async (context) => {
  const w = await inRepository(context, {
    a: [write("new.txt", "x"), () => w.git("checkout", "-q", "muster/p") || "done"],
  });
  const running = w.run([task("a")], ISOLATED);
  await expect.poll(() => running.stderr).toContain("is checked out");
  w.git("commit", "-qm", "mine", "--allow-empty");
  w.git("checkout", "-q", "main");
  await running.exits(0);
  expect([w.subjects(), w.model.requests.length]).toEqual([["mine", "a: do a"], 2]);
});

test("an attempt whose worktree was removed under it fails, instead of passing with no files", async (context) => {
  const w = await inRepository(context, { a: [write("new.txt", "x"), never] });
  const running = w.run([task("a")], ISOLATED);
  await w.asked(2);
  await running.kill();
  const [folder] = fs.readdirSync(w.at(WORKTREES));
  const root = /^worktree (.*muster-\w{16})$/m.exec(w.git("worktree", "list", "--porcelain"))[1];
  w.git("worktree", "remove", "--force", root);
  w.write(`${WORKTREES}/${folder}/muster-0123456789abcdef.json.tmp-1234567890abcdef`, "");
  expect((await w.muster("resume", "p", "--json").exits(1)).blockedReason).toContain("worktree is gone");
  await w.muster("cancel", "p").exits(0);
  w.expectTidy();
});

test("an error that Muster does not expect fails that run, and no other", async (context) => {
  const w = await inRepository(context, { list: [JSON.stringify(["长".repeat(120)])] });
  const each = task("each", ["list"], { forEach: "list", outputs: ["{{item}}.md"], onFailure: "skip" });
  const { tasks } = await w.run([task("list"), each, task("other", ["each"])], ISOLATED).exits(0);
  expect(tasks.find(({ itemOf }) => itemOf).error).toMatch(/unexpected error.*ENAMETOOLONG/);
  expect(statuses({ tasks }).other).toBe("done");
});
