// How soon the gateway is ready with no channel on, and how much memory it holds when idle, beside a Node program that only
// listens, in the same run. Usage: npm run bench:gateway
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { BIN, median, stage } from "./support/stage.js";

const STARTS = 9;
const IDLE_SECONDS = 30;
const LISTENER = `const server = require("node:http").createServer((_, response) => response.end());
server.listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port));`;

const { node, close } = await stage();

/** Ready is when `/healthz` has answered. The last start stays, to be weighed. */
async function measure(args) {
  const times = [];
  let megabytes;
  while (times.length < STARTS) {
    const began = performance.now();
    const child = node(args, "pipe");
    const [line] = await once(child.stdout, "data");
    await fetch(`${/http:\S+/.exec(line)}/healthz`);
    if (times.push(performance.now() - began) === STARTS) {
      await sleep(IDLE_SECONDS * 1000);
      megabytes = execFileSync("ps", ["-o", "rss=", "-p", child.pid], { encoding: "utf8" }) / 1024;
    }
    child.kill();
    await child.exited;
  }
  return { ms: median(times), megabytes };
}

const bare = await measure(["-e", LISTENER]);
const gateway = await measure([BIN, "gateway", "--port", "0"]);
await close();
for (const [label, key, unit] of [
  ["ready after", "ms", "ms"],
  ["resident when idle", "megabytes", "MB"],
]) {
  const ratio = (gateway[key] / bare[key]).toFixed(1);
  console.log(`${label} ${gateway[key].toFixed(0)} ${unit}: ${ratio} times a bare listener's ${bare[key].toFixed(0)}`);
}
