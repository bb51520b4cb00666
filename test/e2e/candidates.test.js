// Several runs at one task, of which the first that passes lands.
import fs from "node:fs";
import { expect, test } from "vitest";
import { repository } from "../support/git.js";
import { libraryIn } from "../support/library.js";
import { approve, cast, exec, fail, gate, never, requestChanges, write } from "../support/model.js";
import { task, world } from "../support/world.js";

const RACE = task("a", [], { verify: "grep -qr right . --include=*.txt", candidates: 3 });

const worktreeOf = (request) => /muster-[\da-f]{16}/.exec(request.situations.join())[0];

/** Gives each candidate its own script, in the order in which they first ask. A candidate is known by its worktree. */
function candidates(...scripts) {
  const order = [];
  return (request) => {
    const worktree = worktreeOf(request);
    if (!order.includes(worktree)) order.push(worktree);
    return scripts[order.indexOf(worktree)](request);
  };
}
const writes =
  (name, text, until) =>
  async ({ results }) => {
    if (results.length === 0) return write(name, text);
    await until?.();
    return `wrote ${name}`;
  };

async function inRepository(context, team) {
  const w = await world(cast(team));
  const git = repository(context, w, { "README.md": "x\n" });
  const landed = () => git("diff", "--name-only", "HEAD", "muster/p").split("\n");
  const leftovers = () =>
    [...git("worktree", "list").split("\n").slice(1), ...git("status", "--porcelain").split("\n")].filter(Boolean);
  return { w, git, landed, leftovers };
}

test("of candidates that pass at once, one lands, and after a crash too. The others leave nothing", async (context) => {
  const go = gate();
  const a = candidates(...["x", "y", "z"].map((name) => writes(`${name}.txt`, "right", () => go)));
  const { w, git, landed, leftovers } = await inRepository(context, { a });
  const running = w.run([RACE], { project: "p" });
  await w.asked(6);
  expect((await w.muster("status", "p").exits(0)).stdout).toContain("3 candidates");
  await running.kill();
  go.open();
  const { tasks, outcome } = await w.muster("resume", "p", "--json").exits(0);
  expect(landed()).toEqual([tasks[0].result.replace("wrote ", "")]);
  expect([outcome, git("rev-list", "--count", "HEAD..muster/p"), leftovers()]).toEqual(["verified", "1", []]);
  expect((await w.muster("logs", "p").exits(0)).stdout.match(/Candidate \d is the first to pass/g)).toHaveLength(1);
});

test("one that fails or hangs holds up no other, and a later round does not find the losers' files", async (context) => {
  const lost = gate();
  const hangs = writes("stale.txt", "wrong", () => lost.open() ?? never());
  const isRedo = ({ user }) => user.includes("more");
  const a = candidates(
    () => fail("no idea"),
    (request) => (isRedo(request) ? writes("second.txt", "right") : hangs)(request),
    (request) => (isRedo(request) ? never() : writes("first.txt", "right", () => lost)(request)),
  );
  const { w, landed, leftovers } = await inRepository(context, { a, review: [requestChanges("a", "more"), approve()] });
  const { home } = await libraryIn(w);
  const tasks = [RACE, task("review", ["a"], { reviews: ["a"] })];
  const project = await home.run({ plan: { project: "p", tasks, retryLimit: 0 }, dir: w.at("dir") });
  expect([project.status, landed(), leftovers()]).toEqual(["completed", ["first.txt", "second.txt"], []]);
  expect(fs.existsSync(w.at(".muster/worktrees")) ? fs.readdirSync(w.at(".muster/worktrees")) : []).toEqual([]);
});

test("an attempt fails once all of its candidates have, and together they keep to the cap", async (context) => {
  const costly = { ...write("a.txt", "wrong"), usage: [1000, 8000] };
  const { w } = await inRepository(context, { a: () => fail("no idea"), b: () => costly });
  const { home } = await libraryIn(w);
  const run = (one, more) => home.run({ plan: { tasks: [one] }, dir: w.at("dir"), ...more });
  expect((await run(RACE)).tasks).toMatchObject([{ status: "failed" }]);
  expect(w.model.of("a")).toHaveLength(6);
  const { finalMessage, usage } = await run({ ...RACE, id: "b", description: "do b" }, { maxTokens: 60_000 });
  expect(finalMessage).toMatch(/is blocked[\s\S]*would not fit under the cap/);
  expect(usage.inputTokens + usage.outputTokens).toBeLessThanOrEqual(60_000);
});

test("after retry, each candidate finds its own files and failure, and --concurrency bounds them", async (context) => {
  const [retrying, bothRetry] = [new Set(), gate()];
  const a = async (request) => {
    if (request.user.includes("previous attempt")) {
      if (retrying.add(worktreeOf(request)).size === 2) bothRetry.open();
      await bothRetry;
      return request.results.length > 0 ? "mended" : exec("cp own.txt b.txt && echo right >> b.txt");
    }
    return request.results.length > 0 ? fail(`gave up in ${worktreeOf(request)}`) : write("own.txt", "mine\n");
  };
  const { w, git } = await inRepository(context, { a });
  const { tasks } = await w.run([RACE], { project: "p", retryLimit: 0 }, "--concurrency", "2").exits(1);
  expect(tasks[0].error).toMatch(/^Candidate 1: gave up in \S+\n\nCandidate 2: gave up in \S+$/);
  await w.muster("retry", "p", "a").exits(0);
  expect(git("show", "muster/p:b.txt")).toBe("mine\nright");
  for (const request of w.model.of("a").slice(4)) {
    const [own, others] = request.user
      .split("Other agents have tried")
      .map((text) => text.match(/(?<=gave up in )[\w-]+/g));
    expect(own).toEqual([worktreeOf(request)]);
    expect(others).toEqual([expect.not.stringContaining(worktreeOf(request))]);
  }
  const { stdout } = await w.muster("logs", "p", "a").exits(0);
  expect(stdout.match(/attempt \d, candidate \d/g)).toEqual(
    ["1, candidate 1", "1, candidate 2", "2, candidate 1", "2, candidate 2"].map((rest) => `attempt ${rest}`),
  );
  expect(stdout.match(/candidate \d · succeeded/g)).toHaveLength(1);
});

test("candidates need a check and a repository", async () => {
  const w = await world();
  const { home } = await libraryIn(w);
  const run = (one) => home.run({ plan: { tasks: [one] }, dir: w.at("dir") });
  await expect(run({ ...RACE, verify: undefined })).rejects.toThrow(/candidates needs verify/);
  await expect(run(RACE)).rejects.toThrow(/in a git repository/);
  expect(w.model.requests).toEqual([]);
});
