// Serves Muster's tools to one outside agent over MCP. ACP guarantees only stdio servers, so the agent starts a small
// relay, which connects to a socket that only this user can reach.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import type { McpServerStdio } from "@agentclientprotocol/sdk";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { assetPath } from "../assets.ts";
import type { ToolOffer } from "../models/conversation.ts";
import { type CallTool, mcpServerOf } from "../tools/mcp/server.ts";
import { type McpTool, SERVER_NAME } from "./dialects/dialect.ts";

export interface BridgedCall {
  type: "call";
  name: string;
  input: unknown;
  answer(result: { text: string; isError: boolean }): void;
}

export class McpBridge {
  /** Whether the agent has listed the tools. An agent may accept the server and never start it. */
  isLoaded = false;
  private readonly entry: McpServerStdio;
  private readonly folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-"));
  private readonly listener = net.createServer((socket) => this.serve(socket));
  private tools: readonly ToolOffer[] = [];

  private constructor(private readonly onCall: (call: BridgedCall) => void) {
    const address =
      process.platform === "win32" ? `\\\\.\\pipe\\muster-${randomUUID()}` : path.join(this.folder, "mcp");
    this.entry = { name: SERVER_NAME, command: process.execPath, args: [assetPath("relay.js"), address], env: [] };
    this.listener.listen(address);
  }

  static async open(onCall: (call: BridgedCall) => void): Promise<McpBridge> {
    const bridge = new McpBridge(onCall);
    await once(bridge.listener, "listening").catch((error) => {
      bridge.close();
      throw error;
    });
    return bridge;
  }

  /** Sets the tools, and returns the server list for `session/new`. */
  offer(tools: readonly ToolOffer[]): McpServerStdio[] {
    this.tools = tools;
    return tools.length > 0 ? [this.entry] : [];
  }

  /** Until the agent has loaded this server, a server of the same name is someone else's. */
  serves({ server, tool }: McpTool): boolean {
    return this.isLoaded && server === SERVER_NAME && this.tools.some(({ name }) => name === tool);
  }

  close(): void {
    this.listener.close();
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  private serve(socket: net.Socket): void {
    const call: CallTool = (name, input) =>
      new Promise((resolve) => {
        const answer: BridgedCall["answer"] = ({ text, isError }) =>
          resolve({ content: [{ type: "text", text }], isError });
        this.onCall({ type: "call", name, input, answer });
      });
    const server = mcpServerOf(this.tools, call, () => {
      this.isLoaded = true;
    });
    // The agent may be ended while an answer is on its way.
    socket.on("error", () => {});
    void server.connect(new StdioServerTransport(socket, socket));
  }
}
