import { expect, test } from "vitest";
import { call, inTurn } from "../support/model.js";
import { serve } from "../support/server.js";
import { world } from "../support/world.js";

const of = (properties, more) => ({ type: "object", properties, ...more });

test("an MCP server gets its own names and types back, and built-in tools take numbers in quotes", async () => {
  const inputSchema = of({ $top: { type: "integer" }, tags: { type: "array" } }, { anyOf: [{ required: ["$top"] }] });
  const { url } = await serve((request, response) => {
    const { id, method, params } = JSON.parse(request.body || "{}");
    if (id === undefined) return response.writeHead(request.method === "POST" ? 202 : 405).end();
    const result = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: "s", version: "1" },
      },
      "tools/list": { tools: [{ name: "find", description: null, inputSchema }] },
      "tools/call": { content: [{ type: "text", text: JSON.stringify(params?.arguments ?? {}) }] },
    }[method];
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  const script = inTurn(
    call("shop__find", { _top: "3", tags: '["a"]' }),
    call("read", { path: "list", offset: "2", limit: "1" }),
  );
  const w = await world(script, { mcp: { servers: { shop: { url } } }, tools: { alsoAllow: ["shop__find"] } });
  w.write("dir/list", "oats\nbarley\nrye\n");
  await w.attempt();
  expect(w.results()).toEqual([expect.stringContaining('{"$top":3,"tags":["a"]}'), expect.stringContaining("barley")]);
});
