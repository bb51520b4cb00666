// How long Muster takes to hand work to a sub-agent and back, as a scripted model on loopback sees it, beside the time
// for a plain step in the same run. Usage: npm run bench:handover
import { setTimeout as sleep } from "node:timers/promises";
import { calling, DONE, stage } from "./support/stage.js";

const ROUNDS = 40;
const WARM_UP = 5;
const samples = {
  "plain step": [],
  "spawn to the child's first request": [],
  "child's answer to the parent's next request": [],
};
const [plain, down, up] = Object.values(samples);
let answers = 0;

/** The parent reads a file, and then spawns and yields. Each of its requests is a sample of what came before. */
async function answerTo(body, waitedMs) {
  if (!JSON.parse(body).tools.some((tool) => tool.function.name === "sessions_spawn")) {
    down.push(waitedMs);
    // So that the parent is asleep when the answer comes.
    return sleep(30, DONE);
  }
  const isRoundOver = answers % 2 === 0;
  if (answers > 0) (isRoundOver ? up : plain).push(waitedMs);
  if (answers++ === 2 * ROUNDS) return DONE;
  return isRoundOver
    ? calling(answers, ["read", { path: `absent-${answers}` }])
    : calling(answers, ["sessions_spawn", { task: "work" }], ["sessions_yield", {}]);
}

const { calls, muster, close } = await stage((body) => answerTo(body, performance.now() - calls.at(-1)?.answeredAt));
const code = await muster(["agent", "-m", "go"]).exited;
await close();
if (code !== 0 || up.length !== ROUNDS) throw new Error(`muster exited with ${code} after ${up.length} rounds`);

const quantile = (values, q) => values.slice(WARM_UP).sort((a, b) => a - b)[Math.floor((values.length - WARM_UP) * q)];
for (const [name, values] of Object.entries(samples)) {
  const [first, median, p90] = [values[0], quantile(values, 0.5), quantile(values, 0.9)].map((ms) => ms.toFixed(1));
  console.log(
    `${name}: median ${median} ms (${(median / quantile(plain, 0.5)).toFixed(1)}× a plain step), p90 ${p90} ms, first ${first} ms`,
  );
}
