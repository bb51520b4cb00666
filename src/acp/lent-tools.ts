// Muster's tools for one outside agent, as an MCP server. Every such agent has to take one on stdio, so it is given a
// small relay to start, which connects to a socket that only this user can reach.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import type { McpServerStdio } from "@agentclientprotocol/sdk";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { assetPath } from "../assets.ts";
import { mcpServerOf } from "../tools/mcp-server.ts";
import type { Tool } from "../tools/tool.ts";
import { type OwnCall, pathsOf } from "./own-calls.ts";

export interface LentCall {
  type: "call";
  name: string;
  input: unknown;
  answer(result: { text: string; isError: boolean }): void;
}

const serverOf = (tools: readonly Tool[], onCall: (call: LentCall) => void) =>
  mcpServerOf(
    tools,
    (name, input) =>
      new Promise((resolve) => {
        const answer: LentCall["answer"] = ({ text, isError }) =>
          resolve({ content: [{ type: "text", text }], isError });
        onCall({ type: "call", name, input, answer });
      }),
  );

export async function lendTools(
  tools: readonly Tool[],
  onCall: (call: LentCall) => void,
): Promise<{ entry: McpServerStdio; close(): void }> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-"));
  const address = process.platform === "win32" ? `\\\\.\\pipe\\muster-${randomUUID()}` : path.join(folder, "mcp");
  const listener = net.createServer(
    (socket) => void serverOf(tools, onCall).connect(new StdioServerTransport(socket, socket)),
  );
  await once(listener.listen(address), "listening");
  return {
    entry: { name: "muster", command: process.execPath, args: [assetPath("relay.js"), address], env: [] },
    close() {
      listener.close();
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** How agents name the calls that they make to this server: Claude Code, Codex and OpenCode, then Gemini and Qwen. */
const TITLES = [/^(?:mcp__muster__|mcp\.muster\.|Tool: muster\/|muster_+)([\w-]+)$/, /^([\w-]+) \(muster MCP Server\)/];

/** Whether a call that the agent reports is one of these tools, which the loop checks and records itself. */
export function isLent(call: OwnCall, tools: readonly Tool[]): boolean {
  // The title of an edit is a path, and that of a command is whatever the model has typed.
  if (pathsOf(call).length > 0 || !["other", "execute"].includes(call.kind)) return false;
  const [titles, patterns] =
    call.kind === "execute" ? [[call.title], TITLES.slice(0, 1)] : [[call.title, call.firstTitle], TITLES];
  const named = [call.name, ...titles].flatMap((text = "") => patterns.map((pattern) => pattern.exec(text)?.[1]));
  return tools.some(({ name }) => named.includes(name));
}
