// What a long history costs: a chat's 2,000th message beside its 200th, and the gateway's lists with 2,000 projects.
// Usage: npm run bench:history
import { once } from "node:events";
import fs from "node:fs";
import { DONE, hardware, median, rounded, stage } from "./support/stage.js";

const [MESSAGES, PROJECTS, WINDOW] = [2000, 2000, 100];
const LISTS = ["projects", "sessions", "requests?all=true", "cron", "outbox", "agents"];

/** The window is small, so compaction keeps the requests from growing, and only the stored history does. */
async function chat() {
  const asked = [];
  const { muster, write, close } = await stage((body) => {
    // A compaction offers no tools.
    if (body.includes('"tools"')) asked.push(performance.now());
    return DONE;
  });
  write(".muster/muster.json", {
    models: { providers: { openai: { models: [{ id: "scripted", contextWindow: 8000 }] } } },
  });
  const child = muster(["chat"], ["pipe", "ignore", "inherit"]);
  child.stdin.end(Array.from({ length: MESSAGES }, (_, at) => `message ${at} ${"word ".repeat(40)}`).join("\n"));
  await child.exited.finally(close);
  if (asked.length !== MESSAGES) throw new Error(`The chat has answered ${asked.length} messages`);
  const msAt = (end) => median(asked.slice(end - WINDOW, end).map((at, index) => at - asked[end - WINDOW + index - 1]));
  const [early, late] = [msAt(MESSAGES / 10), msAt(MESSAGES)];
  console.log(
    `A message: ${rounded(late)} ms at ${MESSAGES}, ${rounded(early)} ms at ${MESSAGES / 10}, ratio ${rounded(late / early, 2)} (target: 1.2 or less)`,
  );
}

async function startGateway({ muster, home }) {
  const child = muster(["gateway", "--port", "0"], ["ignore", "pipe", "ignore"]);
  const [url] = /http:\S+/.exec((await once(child.stdout, "data"))[0]);
  const headers = { authorization: `Bearer ${fs.readFileSync(`${home}/.muster/gateway.token`, "utf8").trim()}` };
  const ask = async (route, body) =>
    (await fetch(url + route, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) })).json();
  return { child, ask };
}

/** The longest that `/healthz` has to wait meanwhile is how long the list holds the event loop. */
async function lists() {
  const home = await stage();
  const filling = await startGateway(home);
  const tasks = [{ id: "a", description: "work" }];
  for (let at = 0; at < PROJECTS; at++) await filling.ask("/v1/projects", { plan: { project: `p${at}`, tasks } });
  while ((await filling.ask("/v1/projects")).some(({ isDriven }) => isDriven));
  await (filling.child.kill() && filling.child.exited);

  // A new process, which has cached nothing.
  const { ask } = await startGateway(home);
  await ask("/v1/info");
  for (const list of LISTS) {
    let [items, longestMs] = [undefined, 0];
    const began = performance.now();
    ask(`/v1/${list}`).then((answer) => {
      items = answer;
    });
    while (!items) {
      const sentAt = performance.now();
      await ask("/healthz");
      longestMs = Math.max(longestMs, performance.now() - sentAt);
    }
    console.log(
      `/v1/${list}: ${items.length} items in ${rounded(performance.now() - began, 0)} ms, longest hold ${rounded(longestMs, 0)} ms (target: 100 or less)`,
    );
  }
  await home.close();
}

console.log(`${hardware()}. The model is scripted.`);
await chat();
await lists();
