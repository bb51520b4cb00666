import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { prompt } from "../assets.ts";
import { causeOf, messagesIn, UserError } from "../i18n/messages.ts";
import { mcpServerOf } from "../tools/mcp/server.ts";
import type { McpContext } from "./context.ts";
import { toolsFor } from "./tools.ts";

/** `prepare` comes before each call, and may refuse it. `finish` cuts all waiting short, and settles when no call is left. */
export function createServer(context: McpContext, prepare = async () => {}) {
  const tools = toolsFor(context);
  const finishing = new AbortController();
  const calls = new Set<Promise<unknown>>();

  /** What goes wrong is a result too, which the client's model can act on. */
  async function answer(name: string, input: unknown, signal: AbortSignal): Promise<CallToolResult> {
    try {
      const tool = tools.find((offered) => offered.name === name);
      if (!tool) throw new Error(prompt("tool/unknown", { name, tools: tools.map((one) => one.name).join(", ") }));
      await prepare();
      // Not as `structuredContent` too: OpenClaw would show its model both.
      return { content: [{ type: "text", text: JSON.stringify(await tool.call(context, input, signal)) }] };
    } catch (error) {
      const { config } = context.engine;
      const text = error instanceof UserError ? error.text(messagesIn(config.language)) : causeOf(error);
      return { content: [{ type: "text", text: config.secrets.mask(text) }], isError: true };
    }
  }

  const server = mcpServerOf(tools, (name, input, signal) => {
    const call = answer(name, input, AbortSignal.any([signal, finishing.signal])).finally(() => calls.delete(call));
    calls.add(call);
    return call;
  });
  async function finish(): Promise<void> {
    finishing.abort();
    await Promise.all(calls);
  }
  return { server, finish };
}
