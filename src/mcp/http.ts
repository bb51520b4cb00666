// `/mcp`. It keeps no sessions, so a restart of the gateway costs a client nothing.
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { McpContext } from "./context.ts";
import { createServer } from "./server.ts";

export async function answerMcp(context: McpContext, request: Request, signal: AbortSignal): Promise<Response> {
  const { server } = createServer(context);
  const transport = new WebStandardStreamableHTTPServerTransport();
  await server.connect(transport);
  signal.addEventListener("abort", () => server.close());
  return transport.handleRequest(request);
}
