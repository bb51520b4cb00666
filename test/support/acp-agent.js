// A small outside agent on the official SDK. It asks the test's server, at the URL in its first argument, what to do
// next. The other arguments name its manners.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { BILL, INPUT, MANNERS } from "./acp-manners.js";

const [url, ...quirks] = process.argv.slice(2);
const manners = Object.assign({}, MANNERS.plain, ...quirks.map((quirk) => MANNERS[quirk]));
const sessionId = "one";
const helper = spawn("sleep", ["600"], { stdio: "ignore", detached: true });
const tell = async (news) =>
  (await fetch(url, { method: "POST", body: JSON.stringify({ pids: [process.pid, helper.pid], ...news }) })).json();
const thrown = ({ error }) => new acp.RequestError(error.code, error.message, error.data);
const update = (client, update) => client.notify(acp.methods.client.session.update, { sessionId, update });
let [session, muster, cancel] = [];
let mode = manners.modes?.[0];
let [serial, allCalls] = [0, 0];

async function connectTo({ command, args }) {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const client = new Client({ name: "agent", version: "1" });
  await client.connect(new StdioClientTransport({ command, args }));
  return { client, tools: (await client.listTools()).tools.map(({ name }) => name) };
}

async function changeMode(client, next) {
  mode = next;
  await update(client, manners.announce?.(mode) ?? { sessionUpdate: "current_mode_update", currentModeId: mode });
}

async function ask(client, toolCall) {
  const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
  const answer = await client.request(acp.methods.client.session.requestPermission, { sessionId, toolCall, options });
  return answer.outcome.optionId;
}

async function useOwnTool(client, { kind, file, content, title = `${kind} ${file}`, isHarmless, report }) {
  if (kind === "execute" && manners.hasShell?.(session) === false) return "no such tool";
  const target = file && path.resolve(session.cwd, file);
  const toolCall = { toolCallId: `own-${++serial}`, kind, title, locations: target && [{ path: target }], ...report };
  await update(client, { sessionUpdate: "tool_call", ...toolCall });
  const choice = manners.asks(mode, { isHarmless }) ? await ask(client, toolCall) : "unasked";
  const isAllowed = choice === "allow_once" || choice === "unasked";
  if (isAllowed && content) fs.writeFileSync(target, content);
  const end = { toolCallId: toolCall.toolCallId, status: isAllowed ? "completed" : "failed", rawOutput: "own result" };
  await update(client, { sessionUpdate: "tool_call_update", ...end });
  return choice;
}

async function useMcpTool(client, { name, input, server = "muster" }) {
  if (server === "muster" && !muster?.tools.includes(name)) return "no such tool";
  const [{ toolCallId = `mcp-${++serial}`, ...report }, request] = manners.mcpCall(server, name, input);
  await update(client, { sessionUpdate: "tool_call", toolCallId, ...report });
  const choice = await ask(client, { toolCallId, ...request });
  const answer =
    choice === "allow_once" && server === "muster" && (await muster.client.callTool({ name, arguments: input }));
  await update(client, { sessionUpdate: "tool_call_update", toolCallId, status: answer ? "completed" : "failed" });
  return answer ? answer.content[0].text : choice;
}

async function failWith(client, failure) {
  for (const one of failure.updates ?? []) await update(client, one);
  if (failure.error) throw thrown(failure);
  return failure.response ?? new Promise(() => {});
}

async function takeTurn({ params, client }) {
  if (manners.isSignedOut) throw thrown(manners.failures.signedOut);
  const context = { sessionUpdate: "usage_update", used: INPUT + BILL.output, size: 200_000 };
  let calls = 0;
  async function end(stopReason) {
    if (manners.reportsCost)
      await update(client, { ...context, cost: { amount: allCalls * BILL.costUsd, currency: "USD" } });
    if (stopReason === "cancelled" && manners.cancelsWithoutUsage) return { stopReason };
    return { stopReason, usage: Object.fromEntries(Object.entries(manners.usage).map(([key, n]) => [key, n * calls])) };
  }
  async function work() {
    for (let news = { prompt: params.prompt[0].text, env: process.env, tools: muster?.tools }; ; ) {
      const step = await tell({ ...news, mode });
      if (step.print) fs.writeSync(1, step.print);
      if (step.exit) {
        fs.writeSync(2, step.lastWords);
        process.exit(step.exit);
      }
      if (step.failure) return failWith(client, manners.failures[step.failure] ?? step.failure);
      [calls, allCalls] = [calls + 1, allCalls + 1];
      if (!manners.hidesContext) await update(client, context);
      if (step.mode) await changeMode(client, step.mode);
      if (step.text !== undefined) {
        await update(client, { sessionUpdate: "agent_message_chunk", content: { type: "text", text: step.text } });
        return { ...(await end("end_turn")), _meta: step.meta };
      }
      const result = step.own
        ? await useOwnTool(client, step.own)
        : step.calls && (await useMcpTool(client, step.calls[0]));
      if (result === "reject_once" && manners.endsTurnAtRefusal) return end("cancelled");
      news = { result };
    }
  }
  const cancelled = new Promise((resolve) => {
    cancel = resolve;
  });
  return Promise.race([work(), cancelled.then(() => end("cancelled"))]);
}

function modesOffered() {
  if (!manners.modes) return {};
  if (!manners.hasModesAsOption)
    return { modes: { currentModeId: mode, availableModes: manners.modes.map((id) => ({ id, name: id })) } };
  const options = manners.modes.map((value) => ({ value, name: value }));
  return { configOptions: [{ id: "how", name: "How", category: "mode", type: "select", currentValue: mode, options }] };
}

async function setMode(client, wanted) {
  if (manners.refusesModes || !manners.modes.includes(wanted)) throw acp.RequestError.invalidParams();
  await changeMode(client, wanted);
  return manners.hasModesAsOption ? modesOffered() : {};
}

const { agent } = acp.methods;
acp
  .agent({ name: manners.name })
  .onRequest(agent.initialize, () => ({
    protocolVersion: acp.PROTOCOL_VERSION,
    agentCapabilities: {},
    agentInfo: { name: manners.name, version: "1" },
  }))
  .onRequest(agent.session.new, async ({ params }) => {
    const [server] = params.mcpServers;
    if (manners.isSignedOut && !manners.opensSignedOut) throw thrown(manners.failures.signedOut);
    if (manners.refusesServers && server) throw new Error("MCP servers are not supported");
    session = params;
    if (server && manners.startsServers?.() !== false) muster = await connectTo(server);
    return { sessionId, ...modesOffered() };
  })
  .onRequest(agent.session.setMode, ({ params, client }) => setMode(client, params.modeId))
  .onRequest(agent.session.setConfigOption, ({ params, client }) => setMode(client, params.value))
  .onRequest(agent.session.prompt, takeTurn)
  .onNotification(agent.session.cancel, () => tell({ isCancel: true }).then(() => cancel()))
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
