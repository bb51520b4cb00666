// One root span for each period in which this process works in a scope, with the scope's turns under it.
import { randomBytes } from "node:crypto";
import { ROOT_CONTEXT, type Span } from "@opentelemetry/api";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { packageVersion } from "../assets.ts";
import type { Environment } from "../config/home.ts";
import type { LocalizedText } from "../i18n/messages.ts";
import type { ProjectViews } from "../projects/views/service.ts";
import type { ObserveTurn } from "../sessions/turn/observer.ts";
import type { TurnInput } from "../sessions/turn/runner.ts";
import { exporterFor, resourceFor } from "./exporter.ts";
import { markFailed, observerOf, turnSpan, withSpan } from "./spans.ts";

/** A thousand instant tasks end faster than a collector takes their spans. */
const MAX_QUEUED_SPANS = 50_000;

export interface Tracing {
  warnings: LocalizedText[];
  observe?: ObserveTurn;
  endScope?(scopeId: string): Promise<void>;
  /** Has to be called after the last turn. It never fails. */
  close(): Promise<void>;
}

interface ScopeTrace {
  root: Span;
  /** The last turn of each session, which is the parent of its sub-agents' turns. */
  turns: Map<string, Span>;
  open: number;
}

export function startTracing(env: Environment, projects: ProjectViews, { endsWithLastTurn = false }): Tracing {
  const exporter = exporterFor(env);
  if ("problem" in exporter) return { warnings: [exporter.problem], close: async () => {} };

  const randomId = (bytes: number) => randomBytes(bytes).toString("hex");
  let nextTraceId = "";
  // Not registered globally: a program that uses Muster as a library may have a provider of its own.
  const provider = new TracerProvider({
    resource: resourceFor(env),
    idGenerator: { generateTraceId: () => nextTraceId, generateSpanId: () => randomId(8) },
    spanProcessors: [new BatchSpanProcessor({ exporter, maxQueueSize: MAX_QUEUED_SPANS })],
  });
  const tracer = provider.getTracer("muster", packageVersion());
  const traces = new Map<string, ScopeTrace>();

  function begin({ run, session }: TurnInput): ScopeTrace {
    // A project is one trace, whichever processes work on it. A conversation never ends, so each period is its own.
    const isProject = run.taskId !== null || run.kind.type === "plan" || run.kind.type === "final-check";
    nextTraceId = isProject ? run.scopeId.replaceAll("-", "") : randomId(16);
    const name = isProject ? "request" : `chat-${session.agentId}`;
    const attributes = { "gen_ai.operation.name": "invoke_workflow", "gen_ai.workflow.name": name };
    const root = tracer.startSpan(`invoke_workflow ${name}`, { attributes }, ROOT_CONTEXT);
    const scopeTrace = { root, turns: new Map(), open: 0 };
    traces.set(run.scopeId, scopeTrace);
    return scopeTrace;
  }

  async function endScope(scopeId: string): Promise<void> {
    const root = traces.get(scopeId)?.root;
    traces.delete(scopeId);
    const project = root && (await projects.header(scopeId).catch(() => undefined));
    if (root && project && !project.request) {
      const { name, status } = project;
      root.updateName(`invoke_workflow ${name}`);
      root.setAttributes({ "gen_ai.workflow.name": name, "muster.project.status": status });
      if (status === "blocked") markFailed(root, status);
    }
    root?.end();
  }

  const observe: ObserveTurn = (input, runTurn) => {
    const { run, session, signal } = input;
    const scopeTrace = traces.get(run.scopeId) ?? begin(input);
    const span = turnSpan(tracer, scopeTrace.turns.get(session.parentKey ?? "") ?? scopeTrace.root, input);
    scopeTrace.turns.set(session.key, span);
    const running = runTurn(observerOf(tracer, span, input));
    scopeTrace.open++;
    return withSpan(span, running, signal, (ended) => ("error" in ended ? ended.status : undefined)).finally(() =>
      --scopeTrace.open === 0 && endsWithLastTurn ? endScope(run.scopeId) : undefined,
    );
  };

  return {
    warnings: [],
    observe,
    endScope,
    async close() {
      await Promise.allSettled([...traces.keys()].map(endScope));
      await provider.shutdown().catch(() => {});
    },
  };
}
