// Whether a gateway's memory stays level over 10,000 runs: projects, and conversations that spawn a sub-agent, each with a
// name and an output schema of its own. Usage: npm run bench:memory
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { chain } from "./support/graphs.js";
import { BIN, calling, hardware, inBench, rounded, stage } from "./support/stage.js";

const TOKEN = "only-for-this-benchmark";
const EMPTY = { content: "{}" };
/** A round has a project of three tasks, a conversation's run, and its child's. */
const [RUNS, RUNS_IN_A_ROUND, ROUNDS_AT_ONCE, SAMPLES] = [10_000, 5, 8, 10];

const { node, write, close } = await stage((body) => {
  const { messages } = JSON.parse(body);
  if (messages.at(-1).content !== "delegate") return EMPTY;
  return calling(0, ["sessions_spawn", { task: "work" }], ["sessions_yield", {}]);
});
write(".muster/muster.json", { gateway: { auth: { token: TOKEN } } });
const gateway = node(
  ["--expose-gc", "--require", inBench("support/weigh.cjs"), BIN, "gateway", "--port", "0"],
  ["ignore", "pipe", "ignore", "ipc"],
);
const [url] = /http:\S+/.exec(await once(gateway.stdout, "data"));

async function api(route, body) {
  const init = {
    headers: { authorization: `Bearer ${TOKEN}` },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  };
  const response = await fetch(`${url}/v1${route}`, init);
  if (!response.ok) throw new Error(`${route}: ${await response.text()}`);
  return response.json();
}

async function round(number) {
  const [project, session] = [`p${number}`, `/sessions/agent:main:s${number}`];
  const [first, ...others] = chain(3);
  const tasks = [{ ...first, outputSchema: { title: project, type: "object" } }, ...others];
  await Promise.all([
    api("/projects", { plan: { project, tasks } }),
    api(`${session}/messages`, { message: "delegate" }),
  ]);
  for (let status = "active"; status !== "completed"; await sleep(100)) {
    ({ status } = await api(`/projects/${project}`));
    if (status === "blocked") throw new Error(`${project} has failed`);
  }
  while ((await api(`${session}/messages`)).at(-1)?.text !== EMPTY.content) await sleep(100);
}

try {
  const rows = [];
  let rounds = 0;
  for (let runs = RUNS / SAMPLES; runs <= RUNS; runs += RUNS / SAMPLES) {
    const began = performance.now();
    const lane = async () => {
      while (rounds * RUNS_IN_A_ROUND < runs) await round(rounds++);
    };
    await Promise.all(Array.from({ length: ROUNDS_AT_ONCE }, lane));
    const seconds = rounded((performance.now() - began) / 1000);
    gateway.send("weigh");
    const [{ heapUsed, rss }] = await once(gateway, "message");
    rows.push({ runs, "heap MB": rounded(heapUsed / 2 ** 20), "resident MB": rounded(rss / 2 ** 20, 0), seconds });
  }
  console.log(`${hardware()}. The model is scripted.`);
  console.table(rows);
  for (const name of ["heap MB", "resident MB"])
    console.log(
      `${name} at ${RUNS} runs over that at ${rows[1].runs}: ${rounded(rows.at(-1)[name] / rows[1][name], 2)}`,
    );
} finally {
  await close();
}
