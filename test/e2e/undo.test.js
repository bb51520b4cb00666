// Diff, undo and redo, and what keeps the team from losing the user's work. These run on both stores.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { repository } from "../support/git.js";
import { call, cast, exec, gate, inTurn, reacting, write } from "../support/model.js";
import { treeOf } from "../support/trees.js";
import { checkpoint, needs, task, world } from "../support/world.js";

const changesOf = ({ deliverables, files = deliverables }) => files.map(({ path, change }) => `${change} ${path}`);
const edit = (path, oldText, newText) => call("edit", { path, oldText, newText });

test("each round is listed, shown, taken back and brought back, around the user's own edits", async (context) => {
  needs(context, "git");
  const held = gate();
  const w = await world(
    cast({
      a: [exec("sed -i s/two/TWO/ 草稿.md; rm notes.txt; chmod +x run.sh"), () => held],
      b: [write("new/made.txt", "made\n")],
    }),
  );
  for (const [name, text] of [
    ["草稿.md", "one\r\ntwo\r\nthree\r\n"],
    ["notes.txt", "notes\n"],
    ["run.sh", ""],
  ])
    w.write(`dir/${name}`, text);
  fs.cpSync(w.at("dir"), w.at("copy"), { recursive: true });
  const running = w.run([task("a"), checkpoint("look", ["a"]), task("b", ["look"])]);
  await w.asked(2);
  const first = ["deleted notes.txt", "changed run.sh", "changed 草稿.md"];
  await expect.poll(async () => changesOf(await w.status()), { interval: 500 }).toEqual(first);
  expect((await w.muster("undo", "p").exits(2)).stderr).toContain("still going on");
  held.open("done");
  await running.exits(3);
  const { finalMessage } = await w.muster("approve", "p", "look", "--json").exits(0);
  expect(finalMessage).toMatch(/notes.txt \(deleted\).*new\/made.txt \(new\).*muster undo p/s);

  execFileSync("git", ["apply"], {
    cwd: w.at("copy"),
    input: (await w.muster("diff", "p").exits(0)).stdout,
    stdio: "pipe",
  });
  expect(treeOf(w.at("copy"))).toEqual(treeOf(w.at("dir")));

  w.write("dir/草稿.md", "one\r\nTWO\r\nthree, mine\r\n");
  w.write("dir/notes.txt", "other notes\n");
  const lastRound = await w.muster("undo", "p", "--json").exits(0);
  expect([changesOf(lastRound), lastRound.hasMore]).toEqual([["deleted new/made.txt"], true]);
  const before = treeOf(w.at("dir"));
  expect((await w.muster("undo", "p").exits(2)).stderr).toMatch(/clash.*\n {2}notes.txt\n/);
  expect(treeOf(w.at("dir"))).toEqual(before);
  const { clashes, files } = await w.muster("undo", "p", "--keep-both", "--json").exits(0);
  expect(clashes).toEqual(["notes.txt"]);
  expect(w.read(`dir/${files.find(({ path }) => /^notes\.undo-\w+\.txt$/.test(path)).path}`)).toBe("notes\n");
  expect([w.read("dir/草稿.md"), w.read("dir/notes.txt"), w.has("dir/new")]).toEqual([
    "one\r\ntwo\r\nthree, mine\r\n",
    "other notes\n",
    false,
  ]);
  expect(await w.status()).toMatchObject({ deliverables: [], finalMessage: expect.stringContaining("muster redo p") });
  await w.muster("redo", "p").exits(0);
  expect(treeOf(w.at("dir"))).toEqual(before);
});

test("a second project waits at its first change, holds no slot, and goes on when the first is at rest", async (context) => {
  needs(context, "git");
  const held = gate();
  const w = await world(cast({ a: [write("sub/a", "a"), () => held], b: [write("b", "b")], c: [write("c", "c")] }), {
    agents: { defaults: { subagents: { maxConcurrent: 2 } } },
  });
  const first = w.run([task("a"), task("after", ["a"])]);
  await w.asked(2);
  const plan = w.write("q.json", { tasks: [task("b", [], { timeoutSeconds: 3 }), task("c")], retryLimit: 0 });
  const second = w.muster("run", "--plan", plan, "--dir", w.at("dir/sub"), "--json");
  await expect.poll(() => second.stderr).toContain("p is changing");
  const waits = async () => (await w.status("q")).tasks.map(({ waitingOn }) => waitingOn);
  await expect.poll(waits).toEqual(Array(2).fill({ reason: "directory", project: "p" }));
  expect(fs.readdirSync(w.at("dir/sub"))).toEqual(["a"]);
  held.open("done");
  expect(changesOf(await first.exits(0))).toEqual(["made sub/a"]);
  expect(changesOf(await second.exits(0))).toEqual(["made b", "made c"]);
  expect(w.model.of("b")).toHaveLength(2);
});

test("edits of one file take turns, and write replaces only what the attempt has seen", async (context) => {
  needs(context, "git");
  const ids = ["a", "b", "c", "d"];
  const allAsked = gate();
  const userTypes = (answer) => () => w.write("dir/draft", `typed ${w.model.requests.length}`) && answer;
  const w = await world(
    cast({
      ...Object.fromEntries(ids.map((id) => [id, [() => allAsked.then(() => edit("list", `${id} old`, `${id} new`))]])),
      last: [
        exec("echo x > own"),
        write("own", "a command's file is the run's own"),
        userTypes(write("draft", "blind")),
        edit("draft", "typed", "edited"),
        write("draft", "an edit shows no more than it changes"),
        call("read", { path: "draft" }),
        userTypes(write("draft", "outdated")),
        call("read", { path: "draft" }),
        write("draft", "informed"),
      ],
    }),
  );
  w.write("dir/list", ids.map((id) => `${id} old\n`).join(""));
  const running = w.run([...ids.map((id) => task(id)), task("last", ids)]);
  await w.asked(ids.length);
  allAsked.open();
  await running.exits(0);
  expect(w.read("dir/list")).toBe(ids.map((id) => `${id} new\n`).join(""));
  expect(
    w
      .results()
      .flatMap((text) => /Wrote|Nothing was written/.exec(text)?.[0][0] ?? [])
      .join(""),
  ).toBe("WNNNW");
  expect(w.read("dir/draft")).toBe("informed");
});

test("a conversation has /diff, /undo and /redo for its last message, and its agent is told", async (context) => {
  needs(context, "git");
  const w = await world(reacting({ first: write("诗.txt", "一\n"), second: edit("诗.txt", "一", "二") }), {
    language: "zh",
  });
  for (const message of ["first", "second"]) await w.say(message, "--dir", w.at("dir")).exits(0);
  expect(await w.slash("/diff")).toMatch(/诗.txt（已修改） \+1 -1.*-一\n\+二$/s);
  expect(await w.slash("/undo")).toContain("/redo");
  expect(w.read("dir/诗.txt")).toBe("一\n");
  await w.say("hello").exits(0);
  expect(w.model.requests.at(-1).user).toMatch(/run \/undo.*诗.txt/s);
  await w.slash("/redo");
  expect(w.read("dir/诗.txt")).toBe("二\n");

  expect((await w.muster("store", "prune", "--older-than", "0s", "--json").exits(0)).rounds).toBe(2);
  expect(Object.keys(treeOf(w.root)).filter((path) => path.includes("history/"))).toEqual([]);
});

test("/diff and /undo follow what was done last, also by a dispatched project or a redo", async (context) => {
  needs(context, "git");
  const dispatch = call("team_dispatch", { plan: { project: "q", tasks: [task("a")] } });
  const [main, team] = [reacting({ first: write("one", ""), second: dispatch }), cast({ a: [write("two", "")] })];
  const w = await world((request) => (request.task === "a" ? team(request) : main(request)));
  const say = (message) => w.say(message, "--dir", w.at("dir")).exits(0);
  await say("first");
  await say("second");
  expect(await w.slash("/diff")).toMatch(/^two \(new\)/);
  const filesAfter = (command) => w.slash(command).then(() => fs.readdirSync(w.at("dir")));
  expect(await filesAfter("/undo")).toEqual(["one"]);
  expect(await filesAfter("/undo")).toEqual([]);
  expect(await filesAfter("/redo q")).toEqual(["two"]);
  expect(await filesAfter("/redo")).toEqual(["one", "two"]);
  expect(await filesAfter("/undo")).toEqual(["two"]);
});

test("with worktrees, undo and redo are commits on the project's branch", async (context) => {
  const w = await world(inTurn(exec("sed -i s/one/ONE/ list; rm gone; mkdir gone; echo new > gone/新.txt")));
  const git = repository(context, w, { list: "one\ntwo\n", gone: "gone\n" });
  const project = await w.run([task("a")], { isolation: "worktree" }).exits(0);
  expect(changesOf(project)).toEqual(["deleted gone", "made gone/新.txt", "changed list"]);
  git("switch", "-q", "muster/p");
  w.write("dir/list", "ONE\nmine\n");
  git("commit", "-qam", "mine");
  const tree = git("rev-parse", "HEAD^{tree}");
  expect((await w.muster("undo", "p").exits(2)).stderr).toContain("checked out");
  git("switch", "-q", "main");
  await w.muster("undo", "p").exits(0);
  expect([git("diff", "--name-only", "main", "muster/p"), git("show", "muster/p:list")]).toEqual(["list", "one\nmine"]);
  await w.muster("redo", "p").exits(0);
  expect(git("rev-parse", "muster/p^{tree}")).toBe(tree);
  expect((await w.muster("diff", "p").exits(0)).stdout).toContain("-one\n+ONE\n two\n");
  expect([git("status", "--porcelain"), git("for-each-ref", "refs/muster")]).toEqual(["", ""]);
});
