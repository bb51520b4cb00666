// `/mcp`. It keeps no sessions, so a restart of the gateway costs a client nothing.
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { Engine } from "../engine.ts";
import { serverAt } from "./server.ts";

export async function answerMcp(
  engine: Engine,
  allowApprovals: boolean,
  request: Request,
  signal: AbortSignal,
): Promise<Response> {
  const { server } = serverAt({ engine, allowApprovals });
  const transport = new WebStandardStreamableHTTPServerTransport();
  await server.connect(transport);
  signal.addEventListener("abort", () => server.close());
  return transport.handleRequest(request);
}
