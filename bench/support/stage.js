// What the benchmarks share: a scripted model on loopback, a new home, and the command.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const inBench = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));
export const BIN = inBench("../bin/muster.js");
export const DONE = { content: "done" };

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
export const rounded = (value, digits = 1) => Number(value.toFixed(digits));
export const hardware = () => `${os.availableParallelism()} × ${os.cpus()[0].model}, Node ${process.versions.node}`;

/** `[name, input]` for each call. */
export const calling = (serial, ...calls) => ({
  tool_calls: calls.map(([name, input], index) => ({
    index,
    id: `c${serial}-${index}`,
    function: { name, arguments: JSON.stringify(input) },
  })),
});

/** `script(body, response)` gives the answer's one delta, or nothing if it leaves the request open. */
export async function stage(script = () => DONE) {
  const [calls, children] = [[], []];
  const server = http.createServer(async (request, response) => {
    const body = await buffer(request);
    const call = { askedAt: performance.now(), bytes: body.length };
    const delta = await script(body.toString(), response);
    if (!delta) return;
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify({ choices: [{ delta, finish_reason: "stop" }] })}\n\ndata: [DONE]\n\n`);
    calls.push({ ...call, answeredAt: performance.now() });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "muster-bench-"));
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  const env = { PATH: process.env.PATH, HOME: home, MUSTER_MODEL: "openai/scripted", OPENAI_BASE_URL: baseUrl };
  /** Starts Node in the new home. The child's `exited` gives its code. */
  function node(args, stdio = "ignore") {
    const child = spawn(process.execPath, args, { env, stdio });
    children.push(child);
    return Object.assign(child, { exited: once(child, "close").then(([code]) => code) });
  }
  return {
    /** Those that have been answered, in that order. */
    calls,
    home,
    env,
    node,
    muster: (args, stdio) => node([BIN, ...args], stdio),
    /** Gives the file's path. */
    write(name, value) {
      fs.mkdirSync(path.dirname(path.join(home, name)), { recursive: true });
      fs.writeFileSync(path.join(home, name), JSON.stringify(value));
      return path.join(home, name);
    },
    async close() {
      await Promise.all(children.map((child) => child.kill("SIGKILL") && child.exited));
      server.close().closeAllConnections();
      fs.rmSync(home, { recursive: true, force: true });
    },
  };
}
