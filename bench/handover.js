// How long Muster takes to hand work to a sub-agent and back, as a scripted model on loopback sees it, beside the time
// for a plain step in the same run. Usage: npm run bench:handover
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const ROUNDS = 40;
const WARM_UP = 5;
const samples = {
  "plain step": [],
  "spawn to the child's first request": [],
  "child's answer to the parent's next request": [],
};
const [plain, down, up] = Object.values(samples);
let [answeredAt, answers] = [0, 0];

/** The parent's answers in one round, each with what its request is a sample of. */
const ROUND = [
  { measures: up, calls: [["read", () => ({ path: `absent-${answers}` })]] },
  {
    measures: plain,
    calls: [
      ["sessions_spawn", () => ({ task: "work" })],
      ["sessions_yield", () => ({})],
    ],
  },
];

const server = http.createServer(async (request, response) => {
  const { tools } = await json(request);
  const waitedMs = performance.now() - answeredAt;
  let delta = { content: "done" };
  if (tools.some((tool) => tool.function.name === "sessions_spawn")) {
    const { measures, calls } = ROUND[answers % ROUND.length];
    if (answers > 0) measures.push(waitedMs);
    const made = calls.map(([name, input], index) => ({
      index,
      id: `c${answers}-${index}`,
      function: { name, arguments: JSON.stringify(input()) },
    }));
    if (answers++ < ROUNDS * ROUND.length) delta = { tool_calls: made };
  } else {
    down.push(waitedMs);
    await sleep(30); // So that the parent is asleep when the answer comes.
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify({ choices: [{ delta, finish_reason: "stop" }] })}\n\n`);
  answeredAt = performance.now();
});
await once(server.listen(0, "127.0.0.1"), "listening");

const home = fs.mkdtempSync(path.join(os.tmpdir(), "muster-bench-"));
const env = {
  PATH: process.env.PATH,
  HOME: home,
  MUSTER_MODEL: "openai/scripted",
  OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}`,
};
const muster = fileURLToPath(new URL("../bin/muster.js", import.meta.url));
const [code] = await once(spawn(process.execPath, [muster, "agent", "-m", "go"], { env, stdio: "ignore" }), "close");
server.close().closeAllConnections();
fs.rmSync(home, { recursive: true });
if (code !== 0 || up.length !== ROUNDS) throw new Error(`muster exited with ${code} after ${up.length} rounds`);

const quantile = (values, q) => values.slice(WARM_UP).sort((a, b) => a - b)[Math.floor((values.length - WARM_UP) * q)];
for (const [name, values] of Object.entries(samples)) {
  const [first, median, p90] = [values[0], quantile(values, 0.5), quantile(values, 0.9)].map((ms) => ms.toFixed(1));
  console.log(
    `${name}: median ${median} ms (${(median / quantile(plain, 0.5)).toFixed(1)}× a plain step), p90 ${p90} ms, first ${first} ms`,
  );
}
