// An MCP server with faults, in plain lines of JSON so that it starts at once. It notes each start in the file `pids`.
import { spawn } from "node:child_process";
import fs from "node:fs";
import readline from "node:readline";

fs.appendFileSync("pids", `${process.pid}\n${spawn("sleep", ["600"], { stdio: "ignore", detached: true }).pid}\n`);

const tools = {
  ok: () => "fine",
  "查询.天气": () => "晴",
  chatter: () => fs.writeSync(1, "a log line\n{broken\n") && "still fine",
  crash: () => fs.writeSync(2, "out of memory") && process.exit(3),
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
};
const listed = Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } }));
listed.push({ name: "refuse", inputSchema: {}, outputSchema: { $ref: "#/gone" } }, { name: 5 });
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "faulty", version: "1" },
  }),
  "tools/list": ({ cursor }) => (cursor ? { tools: listed.slice(2) } : { tools: listed.slice(0, 2), nextCursor: "2" }),
  "tools/call": ({ name }) => (tools[name] ? { content: [{ type: "text", text: tools[name]() }] } : undefined),
};

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method, params = {} } = JSON.parse(line);
  const result = methods[method] ? methods[method](params) : {};
  const reply = result ? { result } : { error: { code: -32000, message: "not found" } };
  if (id !== undefined) fs.writeSync(1, `${JSON.stringify({ jsonrpc: "2.0", id, ...reply })}\n`);
}
