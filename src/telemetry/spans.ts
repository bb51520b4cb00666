// The spans of one turn, in the GenAI conventions of version 1.41. None holds what was said, asked or answered.
import type { Attributes, Span, Tracer } from "@opentelemetry/api";
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { ModelsUnavailable } from "../models/chain.ts";
import type { Answer } from "../models/conversation.ts";
import { OverBudget } from "../models/meter.ts";
import type { TurnObserver } from "../sessions/turn/observer.ts";
import type { TurnInput } from "../sessions/turn/runner.ts";

const OPERATION = "gen_ai.operation.name";

/** The providers that the conventions know by another name. */
const PROVIDERS = new Map([
  ["openai-codex", "openai"],
  ["google", "gcp.gemini"],
  ["xai", "x_ai"],
  ["mistral", "mistral_ai"],
]);

const under = (parent: Span) => trace.setSpan(ROOT_CONTEXT, parent);

export function markFailed(span: Span, type: string): void {
  span.setAttribute("error.type", type).setStatus({ code: SpanStatusCode.ERROR });
}

function errorTypeOf(error: unknown): string {
  if (error instanceof OverBudget) return "capped";
  return error instanceof ModelsUnavailable ? "no_answer" : "error";
}

/** Ends the span with the work. `faultIn` may add to the span, and returns the type of error, if the result is one. */
export async function withSpan<Result>(
  span: Span,
  work: Promise<Result>,
  signal: AbortSignal,
  faultIn: (result: Result) => string | undefined,
): Promise<Result> {
  try {
    const result = await work;
    const fault = faultIn(result);
    if (fault) markFailed(span, fault);
    return result;
  } catch (error) {
    const stopped = signal.reason?.status === "timeout" ? "timeout" : "stopped";
    markFailed(span, signal.aborted ? stopped : errorTypeOf(error));
    throw error;
  } finally {
    span.end();
  }
}

export function turnSpan(tracer: Tracer, parent: Span, { run, session }: TurnInput): Span {
  const { agentId, key, settings } = session;
  const attributes = { "muster.task.id": run.taskId ?? undefined, "muster.run.id": run.id };
  if (settings.attempt?.run) return tracer.startSpan("run_command", { attributes }, under(parent));
  const agent = { [OPERATION]: "invoke_agent", "gen_ai.agent.name": agentId, "gen_ai.conversation.id": key };
  return tracer.startSpan(`invoke_agent ${agentId}`, { attributes: { ...attributes, ...agent } }, under(parent));
}

function modelOf(name: string): { provider: string; model: string } {
  const [provider = "", ...rest] = name.split("/");
  return { provider: PROVIDERS.get(provider) ?? provider, model: rest.join("/") || name };
}

function attributesOf({ model: name, usage, finish }: Answer): Attributes {
  const { provider, model } = modelOf(name);
  return {
    "gen_ai.provider.name": provider,
    "gen_ai.response.model": model,
    "gen_ai.response.finish_reasons": [finish],
    "gen_ai.usage.input_tokens": usage.inputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cachedTokens,
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "muster.cost_usd": usage.costUsd ?? undefined,
  };
}

export function observerOf(tracer: Tracer, turn: Span, { session, signal }: TurnInput): TurnObserver {
  const toolSpan = (name: string, callId: string, startTime?: number) => {
    const attributes = { [OPERATION]: "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.id": callId };
    return tracer.startSpan(`execute_tool ${name}`, { attributes, startTime }, under(turn));
  };
  return {
    chain: (chain, modelName) => ({
      limits: () => chain.limits(),
      ask(request, options) {
        const { provider, model } = modelOf(modelName);
        const attributes = {
          [OPERATION]: "chat",
          "gen_ai.provider.name": provider,
          "gen_ai.request.model": model,
          "gen_ai.conversation.id": session.key,
        };
        turn.setAttribute("gen_ai.provider.name", provider);
        const span = tracer.startSpan(`chat ${model}`, { kind: SpanKind.CLIENT, attributes }, under(turn));
        return withSpan(span, chain.ask(request, options), signal, (reply) =>
          reply.role === "none" ? "no_answer" : void span.setAttributes(attributesOf(reply)),
        );
      },
    }),
    tool: (tool) => ({
      ...tool,
      prepare(input) {
        const prepared = tool.prepare(input);
        if ("problem" in prepared) return prepared;
        const run: typeof prepared.run = (context) =>
          withSpan(toolSpan(tool.name, context.callId), prepared.run(context), signal, (result) =>
            "isError" in result && result.isError ? "tool_error" : undefined,
          );
        return { run };
      },
    }),
    ownCall({ id, name, startedAt, isError }) {
      const span = toolSpan(name, id, startedAt);
      if (isError) markFailed(span, "tool_error");
      span.end();
    },
  };
}
