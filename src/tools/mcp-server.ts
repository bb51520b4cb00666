// Some tools, as an MCP server for any transport.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { packageVersion } from "../assets.ts";
import type { ToolOffer } from "../models/conversation.ts";
import type { Tool } from "./tool.ts";

export function mcpServerOf(
  tools: readonly (ToolOffer & Pick<Tool, "effect">)[],
  call: (name: string, input: Record<string, unknown>, signal: AbortSignal) => Promise<CallToolResult>,
): Server {
  const server = new Server({ name: "muster", version: packageVersion() }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.map(({ name, description, parameters, effect }) => ({
      name,
      description,
      inputSchema: parameters,
      annotations: { readOnlyHint: effect === "reads" },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    call(params.name, params.arguments ?? {}, signal),
  );
  return server;
}
