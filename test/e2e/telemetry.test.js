// OpenTelemetry spans, as a collector on loopback gets them.
import { TracerProvider } from "@opentelemetry/sdk-trace";
import { expect, test } from "vitest";
import { observerOf } from "../../src/telemetry/spans.ts";
import { call, calls, cast, exec, spawn, write, YIELD } from "../support/model.js";
import { serve } from "../support/server.js";
import { checkpoint, command, task, world } from "../support/world.js";

const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** Each span as the names of its ancestors and its own. */
function pathsOf(spans) {
  const pathOf = ({ name, parentSpanId, status }) =>
    (parentSpanId ? `${pathOf(spans.find(({ spanId }) => spanId === parentSpanId))} > ` : "") +
    name +
    (status.code === 2 ? "!" : "");
  return [...new Set(spans.map(pathOf))].sort();
}

test("a project is one trace across processes, nested as project, task, model call and tool, with no content", async () => {
  const collector = await serve((_, response) => response.end("{}"));
  const tasks = [task("a"), checkpoint("look", ["a"]), command("c", "true", ["look"])];
  const agents = cast({ a: [write("a.txt", "confidential"), exec("exit 1"), calls(spawn("kid")), YIELD] });
  const w = await world(
    (request) =>
      request.tools.includes("submit_plan") ? call("submit_plan", { project: "p", tasks }) : agents(request),
    { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } },
  );
  const variables = { ENDPOINT: `${collector.url}/`, PROTOCOL: "http/json", HEADERS: "x-key=a%20b" };
  w.write(
    ".muster/.env",
    Object.entries(variables)
      .map(([name, value]) => `OTEL_EXPORTER_OTLP_${name}=${value}\n`)
      .join(""),
  );
  await w.muster("run", "confidential", "--dir", "dir").exits(3);
  await w.muster("approve", "p", "look").exits(0);

  expect(collector.requests[0]).toMatchObject({ url: "/v1/traces", headers: { "x-key": "a b" } });
  const batches = collector.requests.flatMap(({ body }) => JSON.parse(body).resourceSpans);
  const spans = batches.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans));
  expect(attributesOf(batches[0].resource)["service.name"]).toBe("muster");
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  const coder = "invoke_workflow p > invoke_agent coder";
  const planner = "invoke_workflow p > invoke_agent main";
  const below = [
    "chat first",
    "execute_tool exec!",
    "execute_tool sessions_spawn",
    "execute_tool sessions_yield",
    "execute_tool write",
  ];
  expect(pathsOf(spans)).toEqual([
    "invoke_workflow p",
    coder,
    ...[...below, "invoke_agent coder", "invoke_agent coder > chat first"].map((name) => `${coder} > ${name}`),
    ...[planner, `${planner} > chat first`, `${planner} > execute_tool submit_plan`],
    "invoke_workflow p > run_command",
  ]);
  const chats = spans.filter(({ name }) => name === "chat first").map(attributesOf);
  expect(chats).toHaveLength(w.model.requests.length);
  expect(chats[0]).toMatchObject({
    "gen_ai.provider.name": "test",
    "gen_ai.request.model": "first",
    "gen_ai.usage.input_tokens": 100,
  });
  expect(attributesOf(spans.find(({ name }) => name === "run_command"))["muster.task.id"]).toBe("c");
  expect(JSON.stringify(batches)).not.toContain("confidential");
});

test("protobuf is the default, and neither a collector that hangs nor a bad variable costs the work", async () => {
  const collector = await serve(() => {});
  const w = await world();
  Object.assign(w.env, { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_TIMEOUT: "1500" });
  await w.say("hi").exits(0);
  expect(collector.requests[0].headers["content-type"]).toBe("application/x-protobuf");
  expect(collector.requests[0].body).toContain("invoke_agent main");
  w.env.OTEL_EXPORTER_OTLP_PROTOCOL = "grpc";
  expect((await w.muster("status").exits(0)).stderr).toMatch(/No spans are sent: OTEL_EXPORTER_OTLP_PROTOCOL/);
});

test.each([
  ["openai-codex", "openai"],
  ["google", "gcp.gemini"],
])("the provider %s goes by the conventions' name, %s", async (provider, name) => {
  const tracer = new TracerProvider().getTracer("test");
  const turn = tracer.startSpan("turn");
  const observer = observerOf(tracer, turn, { session: {}, signal: new AbortController().signal });
  await observer.chain({ ask: async () => ({ role: "none" }) }, `${provider}/m`).ask();
  expect(turn.attributes["gen_ai.provider.name"]).toBe(name);
});
