// What the history costs in a directory of many files, beside git itself on the same files.
// Usage: npm run bench:undo [FILES]
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { calling, DONE, hardware, median, rounded, stage } from "./support/stage.js";

const FILES = Number(process.argv[2] ?? 200_000);
const FILES_PER_FOLDER = 100;

let steps = [];
const { calls, home, env, muster, write, close } = await stage(() =>
  steps.length > 0 ? calling(calls.length, steps.shift()) : DONE,
);
const dir = `${home}/dir`;
for (let number = 0; number < FILES; number++) {
  const folder = `${dir}/${Math.floor(number / FILES_PER_FOLDER)}`;
  if (number % FILES_PER_FOLDER === 0) fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(`${folder}/${number}.txt`, randomBytes(500).toString("hex"));
}
write(".muster/muster.json", { agents: { defaults: { sandbox: { mode: "off" } } } });

async function secondsFor(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

async function succeed(...args) {
  if ((await muster(args).exited) !== 0) throw new Error(`muster ${args[0]} has failed`);
}

/** Returns the seconds of the whole command, and those between each answer and the next request. */
async function project(name, ...toolCalls) {
  [steps, calls.length] = [toolCalls, 0];
  const plan = write(`${name}.json`, { tasks: [{ id: "a", agentId: "coder", description: "work" }] });
  const whole = await secondsFor(() => succeed("run", "--plan", plan, "--dir", dir));
  return { whole, steps: calls.slice(1).map(({ askedAt }, index) => (askedAt - calls[index].answeredAt) / 1000) };
}

const git = (...args) =>
  secondsFor(() =>
    execFileSync("git", [`--git-dir=${home}/plain.git`, `--work-tree=${dir}`, ...args], { env, cwd: dir }),
  );
const exec = (command) => ["exec", { command }];
const show = (what, seconds, against) =>
  console.log(
    `${what}: ${rounded(seconds, 2)} s${against ? `, ${rounded(seconds / against[1], 2)} × ${against[0]}` : ""}`,
  );

console.log(`${hardware()}. ${FILES} files of 1 KB. The model is scripted.`);
await git("init", "-q");
const add = ["git add", await git("add", "-A")];
const again = ["git add with nothing new", await git("add", "-A")];
show(...add);
show(...again);

const reading = await project("reads", ["read", { path: "0/0.txt" }]);
show(`A project that only reads (history made: ${fs.existsSync(`${home}/.muster/history`)})`, reading.whole);
const writes = [1, 2, 3, 4, 5].map((number) => ["write", { path: `new-${number}`, content: "text" }]);
show("A write", median((await project("writes", ...writes)).steps));
const first = await project("first", ...[1, 2, 3, 4].map((number) => exec(`echo more >> 0/${number}.txt`)));
show("The first command ever", first.steps[0], add);
show("A later command", median(first.steps.slice(1)), again);
show("The first command of the next project", (await project("next", exec("rm -r 1"))).steps[0], again);
show("muster diff, 100 files", await secondsFor(() => succeed("diff", "next")));
show("muster undo, 100 files", await secondsFor(() => succeed("undo", "next")));
console.log(
  `The history: ${execFileSync("du", ["-sm", `${home}/.muster/history`], { encoding: "utf8" }).split("\t")[0]} MB`,
);
await close();
