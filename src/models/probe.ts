// Small calls that find out whether a model works, with no retry and outside any budget.
import { prompt } from "../assets.ts";
import type { Messages } from "../i18n/messages.ts";
import { type Answer, callsOf, type Message, type ToolOffer } from "./conversation.ts";
import type { Fault } from "./faults.ts";
import { UNMETERED } from "./meter.ts";
import type { Model } from "./model.ts";

const CHECK_TOOL: ToolOffer = {
  name: "check_connection",
  description: "Tests that tool calls work.",
  parameters: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
};

export interface ProbeContext {
  t: Messages;
  signal: AbortSignal;
}

function ask(model: Model, messages: Message[], tools: ToolOffer[], context: ProbeContext): Promise<Answer | Fault> {
  const request = { system: prompt("probe-system"), messages, tools };
  return model.answer(request, { ...context, thinking: undefined, meter: UNMETERED });
}

/** One tiny call. Returns why the model did not answer, if it did not. */
export async function ping(model: Model, context: ProbeContext): Promise<Fault | undefined> {
  const reply = await ask(model, [{ role: "user", text: prompt("probe") }], [], context);
  return "role" in reply ? undefined : reply;
}

/** Takes the path that work takes: a tool call, and then a second step with its result. */
export async function proveModel(model: Model, context: ProbeContext): Promise<Fault | { callsTools: boolean }> {
  const task: Message = { role: "user", text: prompt("probe-tool", { tool: CHECK_TOOL.name }) };
  const first = await ask(model, [task], [CHECK_TOOL], context);
  if ("kind" in first) return first;
  const results = callsOf(first).map(({ id }): Message => ({ role: "tool", callId: id, text: "ok", isError: false }));
  if (results.length === 0) return { callsTools: false };
  const second = await ask(model, [task, first, ...results], [CHECK_TOOL], context);
  return "kind" in second ? { ...second, cause: context.t.outage.afterToolCall(second.cause) } : { callsTools: true };
}
