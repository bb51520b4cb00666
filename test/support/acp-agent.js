// A small outside agent on the official SDK. It asks the test's server, at the URL in its argument, what to do next.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const [url, quirk] = process.argv.slice(2);
const sessionId = "one";
const helper = spawn("sleep", ["600"], { stdio: "ignore", detached: true });
const tell = async (news) =>
  (await fetch(url, { method: "POST", body: JSON.stringify({ pids: [process.pid, helper.pid], ...news }) })).json();
let session;
let serial = 0;

async function musterTools() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const [{ command, args }] = session.mcpServers;
  const client = new Client({ name: "agent", version: "1" });
  await client.connect(new StdioClientTransport({ command, args }));
  return client;
}

async function ask(client, toolCall) {
  const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
  const answer = await client.request(acp.methods.client.session.requestPermission, { sessionId, toolCall, options });
  return answer.outcome.optionId;
}

async function useOwnTool(client, update, { kind, file, content, title = `${kind} ${file}` }) {
  const target = path.resolve(session.cwd, file);
  const toolCall = { toolCallId: `own-${++serial}`, kind, title, locations: [{ path: target }] };
  await update({ sessionUpdate: "tool_call", ...toolCall });
  const choice = await ask(client, toolCall);
  const isAllowed = choice === "allow_once";
  if (isAllowed && content) fs.writeFileSync(target, content);
  const status = isAllowed ? "completed" : "failed";
  await update({ sessionUpdate: "tool_call_update", toolCallId: toolCall.toolCallId, status, rawOutput: "own result" });
  return choice;
}

async function takeTurn({ params, client }) {
  const update = (update) => client.notify(acp.methods.client.session.update, { sessionId, update });
  for (let news = { prompt: params.prompt[0].text, env: process.env }; ; ) {
    const step = await tell(news);
    if (step.print) fs.writeSync(1, step.print);
    if (step.exit) {
      fs.writeSync(2, step.lastWords);
      process.exit(step.exit);
    }
    if (step.own && quirk === "touchy") {
      await useOwnTool(client, update, step.own);
      return { stopReason: "cancelled" };
    }
    if (step.own) news = { result: await useOwnTool(client, update, step.own) };
    else if (step.calls) {
      session.tools ??= await musterTools();
      const [{ name, input }] = step.calls;
      // As Qwen Code reports it.
      const toolCallId = `lent-${++serial}`;
      await update({ sessionUpdate: "tool_call", toolCallId, kind: "other", title: `${name} (muster MCP Server)` });
      const choice = await ask(client, { toolCallId, title: JSON.stringify(input) });
      const answer = choice === "allow_once" && (await session.tools.callTool({ name, arguments: input }));
      news = { result: answer ? answer.content[0].text : choice };
    } else {
      await update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: step.text } });
      return { stopReason: "end_turn", usage: { inputTokens: 70_000, outputTokens: 3, totalTokens: 70_003 } };
    }
  }
}

acp
  .agent({ name: "small" })
  .onRequest(acp.methods.agent.initialize, () => ({ protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: {} }))
  .onRequest(acp.methods.agent.session.new, ({ params }) => {
    if (quirk === "signed-out") throw acp.RequestError.authRequired();
    if (quirk === "no-servers" && params.mcpServers.length > 0) throw new Error("MCP servers are not supported");
    session = params;
    return { sessionId };
  })
  .onRequest(acp.methods.agent.session.prompt, takeTurn)
  .onNotification(acp.methods.agent.session.cancel, () => tell({ isCancel: true }))
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
