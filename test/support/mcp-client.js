// The official MCP client, connected to a world's `muster mcp` or to its gateway.
import { execFileSync } from "node:child_process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished } from "vitest";
import { BIN, isAlive } from "./world.js";

export async function connected(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const raw = (name, input) => client.callTool({ name, arguments: input });
  return {
    transport,
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    async call(name, input) {
      const { content, isError } = await raw(name, input);
      expect(isError, content[0].text).toBeUndefined();
      return JSON.parse(content[0].text);
    },
    refusal: (name, input) => raw(name, input).then(({ content, isError }) => isError && content[0].text),
  };
}

/** The processes that this world's server has started to drive its work, with their parents. */
export function driversIn(w) {
  const lines = execFileSync("ps", ["-eo", "pid=,ppid=,args="], { encoding: "utf8" }).split("\n");
  const drivers = lines.filter((line) => line.includes(" --only ")).map((line) => line.trim().split(/\s+/));
  const store = w.has(".muster/muster.db")
    ? ["", "-wal"].map((end) => w.has(`.muster/muster.db${end}`) && w.read(`.muster/muster.db${end}`)).join()
    : "";
  return drivers
    .filter((words) => store.includes(words.at(-1)))
    .map(([pid, parent]) => ({ pid: +pid, parent: +parent }));
}

export function overStdio(w, flags = [], bin = BIN) {
  onTestFinished(() => driversIn(w).map(({ pid }) => isAlive(pid) && process.kill(pid, "SIGKILL")));
  return connected(new StdioClientTransport({ command: process.execPath, args: [bin, "mcp", ...flags], env: w.env }));
}

export function overGateway(g) {
  const requestInit = { headers: { authorization: `Bearer ${g.token()}` } };
  return connected(new StreamableHTTPClientTransport(new URL(`${g.url}/mcp`), { requestInit }));
}
