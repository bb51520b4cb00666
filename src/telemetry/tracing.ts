// One root span for each stretch of work that this process does in a scope, with the scope's turns under it.
import { randomBytes } from "node:crypto";
import { ROOT_CONTEXT, type Span } from "@opentelemetry/api";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { packageVersion } from "../assets.ts";
import type { LocalizedText } from "../i18n/messages.ts";
import type { Dispatch } from "../projects/dispatch.ts";
import { projectWithId } from "../projects/store.ts";
import type { TurnInput } from "../sessions/turn.ts";
import type { Db } from "../store/store.ts";
import { exporterFor, resourceFor } from "./exporter.ts";
import { markFailed, observerOf, spanning, turnSpan } from "./spans.ts";

/** A thousand instant tasks end faster than a collector takes their spans. */
const MAX_QUEUED_SPANS = 50_000;

export interface Tracing {
  warnings: LocalizedText[];
  /** To call once the worker has halted. It never fails. */
  close(): Promise<void>;
}

interface Stretch {
  root: Span;
  /** The last turn of each session, which is the parent of its sub-agents' turns. */
  turns: Map<string, Span>;
  open: number;
}

export function startTracing({ config, store, turns, worker }: Dispatch): Tracing {
  const exporter = exporterFor(config.env);
  if ("problem" in exporter) return { warnings: [exporter.problem], close: async () => {} };

  const randomId = (bytes: number) => randomBytes(bytes).toString("hex");
  let nextTraceId = "";
  // Not registered globally: a program that uses Muster as a library may have a provider of its own.
  const provider = new TracerProvider({
    resource: resourceFor(config.env),
    idGenerator: { generateTraceId: () => nextTraceId, generateSpanId: () => randomId(8) },
    spanProcessors: [new BatchSpanProcessor({ exporter, maxQueueSize: MAX_QUEUED_SPANS })],
  });
  const tracer = provider.getTracer("muster", packageVersion());
  const stretches = new Map<string, Stretch>();

  function begin({ run, session }: TurnInput): Stretch {
    // A project is one trace, whichever processes work on it. A conversation never ends, so each stretch is its own.
    const isProject = run.account !== null || run.reportTo.kind === "plan";
    nextTraceId = isProject ? run.scopeId.replaceAll("-", "") : randomId(16);
    const name = isProject ? "request" : `chat-${session.agentId}`;
    const attributes = { "gen_ai.operation.name": "invoke_workflow", "gen_ai.workflow.name": name };
    const stretch = {
      root: tracer.startSpan(`invoke_workflow ${name}`, { attributes }, ROOT_CONTEXT),
      turns: new Map(),
      open: 0,
    };
    stretches.set(run.scopeId, stretch);
    return stretch;
  }

  async function end(db: Db, scopeId: string): Promise<void> {
    const root = stretches.get(scopeId)?.root;
    stretches.delete(scopeId);
    const project = root && (await projectWithId(db, scopeId));
    if (root && project) {
      const { name, status } = project;
      root.updateName(`invoke_workflow ${name}`);
      root.setAttributes({ "gen_ai.workflow.name": name, "muster.project.status": status });
      if (status === "blocked") markFailed(root, status);
    }
    root?.end();
  }

  turns.observe = (input, take) => {
    const { run, session, signal } = input;
    const stretch = stretches.get(run.scopeId) ?? begin(input);
    const span = turnSpan(tracer, stretch.turns.get(session.parentKey ?? "") ?? stretch.root, input);
    stretch.turns.set(session.key, span);
    const taking = take(observerOf(tracer, span, input));
    stretch.open++;
    return spanning(span, taking, (ended) => ("error" in ended ? ended.status : undefined), signal).finally(
      // A cluster's worker does not learn when the scope comes to rest.
      () => (--stretch.open === 0 && store.isShared ? end(store.db, run.scopeId).catch(() => {}) : undefined),
    );
  };
  worker.onRelease = (tx, scopeId) => end(tx.db, scopeId);

  return {
    warnings: [],
    async close() {
      await Promise.allSettled([...stretches.keys()].map((scopeId) => end(store.db, scopeId)));
      await provider.shutdown().catch(() => {});
    },
  };
}
