// Small calls that find out whether a model works, with no retry.
import { prompt } from "../assets.ts";
import type { Messages } from "../i18n/messages.ts";
import { type Answer, callsOf, type Message, type ToolOffer } from "./conversation.ts";
import type { Fault } from "./faults.ts";
import { type Meter, UNMETERED } from "./meter.ts";
import type { Model } from "./model.ts";

const CHECK_TOOL: ToolOffer = {
  name: "check_connection",
  description: "Tests that tool calls work.",
  parameters: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
};

export interface ProbeContext {
  t: Messages;
  signal: AbortSignal;
  /** Without it, the calls are outside any budget. */
  meter?: Meter;
}

/** Every call offers the tool, since a server may refuse just that. */
function ask(model: Model, messages: Message[], { t, signal, meter = UNMETERED }: ProbeContext) {
  const request = { system: prompt("probe/system"), messages, tools: [CHECK_TOOL] };
  return model.answer(request, { t, signal, meter, thinking: undefined });
}

export const ping = (model: Model, context: ProbeContext): Promise<Answer | Fault> =>
  ask(model, [{ role: "user", text: prompt("probe/request") }], context);

/** Exercises what real work needs: a tool call, then a second step with its result. */
export async function testToolCalls(model: Model, context: ProbeContext): Promise<Fault | { callsTools: boolean }> {
  const task: Message = { role: "user", text: prompt("probe/tool", { tool: CHECK_TOOL.name }) };
  const first = await ask(model, [task], context);
  if ("kind" in first) return first;
  const results = callsOf(first).map(({ id }): Message => ({ role: "tool", callId: id, text: "ok", isError: false }));
  if (results.length === 0) return { callsTools: false };
  const second = await ask(model, [task, first, ...results], context);
  return "kind" in second ? { ...second, cause: context.t.outage.afterToolCall(second.cause) } : { callsTools: true };
}
