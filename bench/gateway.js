// How soon the gateway is ready with no channel on, and how much memory it holds when idle, beside a Node program that only
// listens, in the same run. Usage: npm run bench:gateway
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const STARTS = 9;
const IDLE_SECONDS = 30;
const LISTENER = `const server = require("node:http").createServer((_, response) => response.end());
server.listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port));`;

const home = fs.mkdtempSync(path.join(os.tmpdir(), "muster-bench-"));

/** Ready is when `/healthz` has answered. The last start stays, to be weighed. */
async function measure(args) {
  const times = [];
  let megabytes;
  while (times.length < STARTS) {
    const began = performance.now();
    const child = spawn(process.execPath, args, { env: { HOME: home } });
    const [line] = await once(child.stdout, "data");
    await fetch(`${/http:\S+/.exec(line)}/healthz`);
    if (times.push(performance.now() - began) === STARTS) {
      await sleep(IDLE_SECONDS * 1000);
      megabytes = execFileSync("ps", ["-o", "rss=", "-p", child.pid], { encoding: "utf8" }) / 1024;
    }
    child.kill();
    await once(child, "exit");
  }
  return { ms: times.sort((a, b) => a - b)[(STARTS - 1) / 2], megabytes };
}

const bare = await measure(["-e", LISTENER]);
const gateway = await measure([fileURLToPath(new URL("../bin/muster.js", import.meta.url)), "gateway", "--port", "0"]);
fs.rmSync(home, { recursive: true });
for (const [label, key, unit] of [
  ["ready after", "ms", "ms"],
  ["resident when idle", "megabytes", "MB"],
]) {
  const ratio = (gateway[key] / bare[key]).toFixed(1);
  console.log(`${label} ${gateway[key].toFixed(0)} ${unit}: ${ratio} times a bare listener's ${bare[key].toFixed(0)}`);
}
