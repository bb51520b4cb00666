import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { packageVersion } from "../../assets.ts";
import type { ToolOffer } from "../../models/conversation.ts";

type OfferedTool = ToolOffer & { isReadOnly?: boolean };
export type CallTool = (name: string, input: Record<string, unknown>, signal: AbortSignal) => Promise<CallToolResult>;

export function mcpServerOf(tools: readonly OfferedTool[], call: CallTool, onList?: () => void): Server {
  const server = new Server({ name: "muster", version: packageVersion() }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => {
    onList?.();
    return {
      tools: tools.map(({ name, description, parameters, isReadOnly = false }) => ({
        name,
        description,
        inputSchema: parameters,
        annotations: { readOnlyHint: isReadOnly },
      })),
    };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    call(params.name, params.arguments ?? {}, signal),
  );
  return server;
}
