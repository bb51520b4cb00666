// Random trees, damage by agents, edits by the user and kills. `UNDO_SEEDS=200` runs more.
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { openHome } from "../../dist/index.js";
import { diceOf } from "../support/dice.js";
import { call, exec } from "../support/model.js";
import { applyEdits, treeOf } from "../support/trees.js";
import { checkpoint, needs, task, world } from "../support/world.js";

const SEEDS = Array.from({ length: Number(process.env.UNDO_SEEDS ?? 12) }, (_, index) => index + 1);
const support = (name) => fileURLToPath(new URL(`../support/${name}`, import.meta.url));

const raw = (text) => Buffer.from(text).toString("latin1");
/** The last is GBK, and no valid UTF-8. */
const NAMES = [
  "a",
  "b.txt",
  "sp ace",
  "-x",
  "new\nline",
  'q"\\',
  "[id]",
  raw("草稿.md"),
  ".gitignore",
  "%2F,",
  "\xb2\xe2",
];
const CONTENTS = [
  "",
  "*\n",
  "one\ntwo\nthree\n",
  "crlf\r\nlines\r\n",
  "no end",
  "\0\xff\xfe",
  raw("\ufeff中文\n"),
  "line\n".repeat(40),
];

function generator(seed) {
  const dice = diceOf(seed);
  let rolls = 0;
  const roll = (sides) => dice(sides, rolls++);
  const pick = (items) => items[roll(items.length)];
  const anyPath = () => Array.from({ length: 1 + roll(3) }, () => pick(NAMES)).join("/");
  const edit = (verbs, known) => ({
    do: pick(verbs),
    path: known.length > 0 && roll(4) > 0 ? pick(known) : anyPath(),
    text: pick(CONTENTS),
    to: pick(NAMES),
    mode: pick([0o600, 0o640, 0o755, 0o644]),
  });
  const edits = (count, verbs, known = []) => Array.from({ length: count }, () => edit(verbs, known));
  return {
    roll,
    pick,
    tree: () => edits(14, ["write", "write", "write", "link", "folder", "chmod"]),
    damage: (tree) =>
      edits(2 + roll(6), ["write", "remove", "remove", "link", "folder", "chmod", "move", "append"], Object.keys(tree)),
  };
}

test.for(SEEDS)("undo and redo are exact, and lose nothing of the user's: seed %i", async (seed, context) => {
  needs(context, "git");
  const random = generator(seed);
  const kills = seed % 4 === 0;
  const userEdits = seed % 3 !== 0;
  const now = () => treeOf(w.at("dir"));
  /** Each is a line that the user has typed, and the agents have not destroyed after that. */
  let typed = [];
  const ofUser = new Set();
  const isThere = (line, tree = now()) => Object.values(tree).some((entry) => entry.includes(line));

  function type() {
    if (!userEdits) return;
    const files = Object.entries(now()).flatMap(([path, entry]) => (entry.startsWith("100") ? path : []));
    for (const path of [`mine-${ofUser.size}`, random.pick([...files, "a"])]) {
      const text = `typed ${typed.length} ${random.roll(1e9)}\n`;
      applyEdits(w.at("dir"), [
        { do: path.startsWith("mine") ? "append" : random.pick(["append", "prepend"]), path, text },
      ]);
      ofUser.add(path);
      if (isThere(text)) typed = [...typed, text];
    }
  }

  const w = await world(({ task, results }) => {
    // The user also works while the model thinks.
    if (results.length === 1 && !results[0].includes("unknown")) type();
    if (results.length === 2) return call("write", { path: `by-${task}/tool.txt`, content: task });
    if (results.length > 2) return "done";
    const edits = w.write(`edits-${task}-${results.length}.json`, random.damage(now()));
    const damage = `import("${support("trees.js")}").then((trees) => trees.applyEdits(".", require("${edits}")))`;
    const hangs = kills && task === "a" && results.length === 0;
    return exec(`node -e '${damage}'${hangs ? "; touch ../damaged; sleep 600" : ""}`);
  });
  applyEdits(w.at("dir"), random.tree());
  const original = now();
  const plan = { project: "p", tasks: [task("a"), checkpoint("look", ["a"]), task("b", ["look"])] };
  const home = await openHome({ env: w.env });
  context.onTestFinished(home.close);

  if (kills) {
    const running = w.run(plan.tasks);
    await expect.poll(() => w.has("damaged")).toBe(true);
    await running.kill();
    await expect.poll(() => Object.keys(treeOf(w.at(".muster/history"))).join()).toContain(".ended");
    type();
  }
  await (kills ? home.resume("p") : home.run({ plan, dir: w.at("dir") }));
  const afterFirstRound = now();
  type();
  expect((await home.decide("p", { type: "approve", taskId: "look" })).status).toBe("completed");
  const typedDuringWork = typed;
  typed = [];
  type();

  /** Returns whether nothing clashed. */
  async function revert(verb) {
    const before = now();
    if (kills) {
      const env = {
        DIE_AT_WRITE: 1 + random.roll(8),
        DIE_IN: w.at("dir"),
        NODE_OPTIONS: `--require ${support("die-at-write.cjs")}`,
      };
      Object.assign(w.env, env);
      const running = w.muster(verb, "p");
      for (const name of Object.keys(env)) delete w.env[name];
      if ((await running.ended).code === 0) return true;
    }
    const refusal = await home[verb]("p").then(
      () => undefined,
      (error) => error,
    );
    if (!refusal) return true;
    expect(refusal.message).toContain("clash");
    expect(now()).toEqual(before);
    await home[verb]("p", { keepBoth: true });
    return false;
  }

  const finished = now();
  const isLastClean = await revert("undo");
  if (!userEdits) expect(now()).toEqual(afterFirstRound);
  const isClean = (await revert("undo")) && isLastClean;
  const undone = now();
  expect(isClean || userEdits).toBe(true);
  // What the user typed is there, even where an agent had destroyed it.
  expect([...typed, ...typedDuringWork].filter((line) => !isThere(line, undone))).toEqual([]);
  const isUsers = (path) =>
    [...ofUser].some((other) => `${other}/`.startsWith(`${path}/`) || path.startsWith(`${other}/`));
  const untouched = (tree) => Object.fromEntries(Object.entries(tree).filter(([path]) => !isUsers(path)));
  // After a clash, what was there at first may be in a copy.
  const firstFiles = Object.entries(original).filter(([path, entry]) => entry.startsWith("100") && !ofUser.has(path));
  expect(firstFiles.filter(([, entry]) => !isThere(entry.slice(entry.indexOf(" ") + 1), undone))).toEqual([]);
  if (isClean) expect(untouched(undone)).toEqual(untouched(original));

  expect([await revert("redo"), await revert("redo")]).toEqual([true, true]);
  expect(now()).toEqual(finished);
  await home.undo("p");
  await home.undo("p");
  expect(now()).toEqual(undone);
});
