// Muster, LangGraph.js and a bare `fetch` loop on the same graphs, against the same scripted model, in one run.
// Usage: npm run bench -- [FOLDER OF TRACES] [--only traces,chain,fan,growth,start,bytes] [--rounds N]
import { execSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { CONTENDERS, race } from "./support/contenders.js";
import { chain, fan, SKEWED, scaled, tracesIn } from "./support/graphs.js";
import { calling, DONE, hardware, inBench, median, rounded } from "./support/stage.js";

const TRACE_SECONDS = 16;
const options = { only: { type: "string" }, rounds: { type: "string", default: "5" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const traces = positionals[0]
  ? tracesIn(path.resolve(process.env.INIT_CWD ?? "", positionals[0]))
  : [["skewed", SKEWED]];

/** The contenders take turns, so that a slow minute hits all alike. Gives a way to each one's median of a figure. */
async function compare(tasks, slots, rounds = Number(values.rounds)) {
  const runs = [];
  for (let round = 0; round < rounds; round++)
    for (const name of Object.keys(CONTENDERS)) runs.push({ name, ...(await race(name, tasks, slots)) });
  return (figure) => Object.keys(CONTENDERS).map((name) => median(runs.filter((run) => run.name === name).map(figure)));
}

function report(measure, figures, target, isMet) {
  const shown = figures.map((figure, at) => `${Object.keys(CONTENDERS)[at]} ${rounded(figure, figure < 20 ? 2 : 0)}`);
  console.log(`${measure}: ${shown.join(", ")}${target ? ` (target: ${target}, ${isMet ? "met" : "MISSED"})` : ""}`);
}

/** Over the second half, by when V8 has compiled most of the code even in the smaller run. */
function msEach({ calls }) {
  const half = calls.slice(calls.length / 2);
  return (half.at(-1).answeredAt - half[0].answeredAt) / (half.length - 1);
}

/** One task that reads a file this many times. The window is small, so compaction keeps the requests from growing. */
function steps(count) {
  let step = 0;
  const script = (body) =>
    body.includes('"tools"') && ++step < count ? calling(step, ["read", { path: `${step}` }]) : DONE;
  const models = { providers: { openai: { models: [{ id: "scripted", contextWindow: 4000 }] } } };
  return race("Muster", chain(1), 1, { script, config: { models, agents: { defaults: { maxSteps: count } } } });
}

async function reportGrowth(measure, run, size) {
  const [small, large] = [[], []];
  for (let round = 0; round < Math.min(3, values.rounds); round++) {
    small.push(msEach(await run(size / 10)));
    large.push(msEach(await run(size)));
  }
  const ratio = median(large) / median(small);
  const times = `${rounded(median(large), 2)} ms at ${size} over ${rounded(median(small), 2)} ms at ${size / 10}`;
  report(`${measure}, ${times}`, [ratio], "1.2 or less", ratio <= 1.2);
}

const MEASURES = {
  async traces() {
    for (const [name, tasks] of traces) {
      const ratios = (await compare(scaled(tasks, 8, TRACE_SECONDS), 8, 1))(
        ({ workMs }) => workMs / 1000 / TRACE_SECONDS,
      );
      report(
        `${name}, ${tasks.length} tasks on 8 slots, over the lower bound`,
        ratios,
        "1.05 or less",
        ratios[0] <= 1.05,
      );
    }
  },
  async chain() {
    const times = (await compare(chain(300), 1))(({ workMs }) => workMs);
    const ratios = times.map((ms) => ms / times[2]);
    report("Chain of 300, ms", times, "ahead of LangGraph", times[0] < times[1]);
    report("Chain of 300, over the bare loop", ratios, "3 or less", ratios[0] <= 3);
  },
  async fan() {
    const each = await compare(fan(1000), 64);
    const [times, peaks] = [each(({ workMs }) => workMs), each(({ megabytes }) => megabytes)];
    report("1,000 tasks on 64 slots, ms", times, "ahead of LangGraph", times[0] < times[1]);
    report("1,000 tasks on 64 slots, peak MB", peaks, "ahead of LangGraph", peaks[0] < peaks[1]);
    report(
      "1,000 tasks on 64 slots, CPU ms",
      each(({ cpuMs }) => cpuMs),
    );
  },
  async growth() {
    await reportGrowth("A task", (count) => race("Muster", fan(count), 64), 10_000);
    await reportGrowth("A step", steps, 1000);
  },
  async start() {
    const times = (await compare(chain(1), 1, 3 * values.rounds))(({ startMs }) => startMs);
    report("Start to first request, ms", times, "ahead of LangGraph", times[0] < times[1]);
  },
  async bytes() {
    const each = await compare(chain(10), 1, 1);
    const counts = each(({ calls }) => calls.length);
    const sizes = each(({ calls }) => calls.reduce((sum, { bytes }) => sum + bytes, 0) / 1000);
    report("Chain of 10, calls", counts, "10", counts[0] === 10);
    report("Chain of 10, KB sent", sizes, "80 or less", sizes[0] <= 80);
  },
};

const chosen = values.only?.split(",") ?? Object.keys(MEASURES);
const unknown = chosen.find((name) => !Object.hasOwn(MEASURES, name));
if (unknown) throw new Error(`--only takes ${Object.keys(MEASURES).join(", ")}, not ${unknown}`);
if (!fs.existsSync(inBench("node_modules/@langchain"))) execSync("npm ci", { cwd: inBench(""), stdio: "inherit" });
console.log(`${hardware()}. The model is scripted.`);
for (const name of chosen) await MEASURES[name]();
