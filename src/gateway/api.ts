// The HTTP API: from a request to a route's handler, and from what that gives or refuses to an answer.
import { type Context, Hono } from "hono";
import * as z from "zod";
import { findProject } from "../dispatch/control.ts";
import { causeOf, type Log, messagesIn, Refusal } from "../i18n/messages.ts";
import { numeric } from "../input/fields.ts";
import type { Muster } from "../muster.ts";
import { Lines } from "../sessions/lines.ts";
import { Paused } from "../sessions/worker.ts";
import { lastEventId } from "../store/events.ts";
import { bytesOf, parseBody } from "./body.ts";
import { cronRoutes } from "./cron-routes.ts";
import { eventPage, eventStream } from "./events.ts";
import { guard } from "./guard.ts";
import { openApiOf } from "./openapi.ts";
import { projectRoutes } from "./project-routes.ts";
import { receiptFor } from "./receipts.ts";
import { NOTHING, Rejection, type Route, route } from "./route.ts";
import { sessionRoutes } from "./session-routes.ts";
import * as shapes from "./shapes.ts";

const STATUSES = { invalid: 400, missing: 404, untimely: 409 } as const;

/** The rest of a body that is too large is never read, so its connection cannot be used again. */
const ERROR_HEADERS: Record<number, Record<string, string>> = {
  401: { "www-authenticate": "Bearer" },
  413: { connection: "close" },
};

const afterId = z.object({
  after: numeric(z.int().min(0)).optional().describe("The id of the last event that was seen"),
});

function allRoutes(muster: Muster): Route[] {
  const { store } = muster;
  const get = { method: "get", input: NOTHING } as const;
  const routes: Route[] = [
    route(
      { ...get, path: "/healthz", summary: "Whether it is up", output: z.object({ ok: z.boolean() }) },
      async () => ({ ok: true }),
    ),
    route(
      { ...get, path: "/openapi.json", summary: "This document", output: z.object({ openapi: z.string() }) },
      async () => openApiOf(routes),
    ),
    route(
      {
        ...get,
        path: "/v1/events",
        summary: "Server-Sent Events, from Last-Event-ID, else from after, else from now",
        input: afterId,
        output: shapes.event,
      },
      async ({ input }) => eventStream(store, input.after ?? (await lastEventId(store.db))),
    ),
    route(
      {
        ...get,
        path: "/v1/projects/{name}/events",
        summary: "A project's next 100 events",
        input: afterId,
        output: z.array(shapes.event),
      },
      async ({ param, input }) => eventPage(store.db, input.after ?? 0, (await findProject(muster, param("name"))).id),
    ),
    ...projectRoutes(muster),
    ...sessionRoutes(muster),
    ...cronRoutes(muster),
  ];
  return routes;
}

export function apiOf(muster: Muster, log: Log): Hono {
  const { config, store } = muster;
  const lines = new Lines();

  async function answerOf({ req }: Context, { method, path, handle }: Route): Promise<unknown> {
    const param = (name: string) => req.param(name) ?? "";
    const body = method === "post" ? await bytesOf(req.raw) : Buffer.alloc(0);
    const lastSeen = path === "/v1/events" && req.header("last-event-id");
    const input = method === "get" ? { ...req.query(), ...(lastSeen && { after: lastSeen }) } : parseBody(body);
    const key = method !== "get" && req.header("idempotency-key");
    if (!key) return handle({ param, input, commit: (change) => store.transact(change) });

    const receipt = receiptFor(key, [method, req.path, body.toString()]);
    const leave = await lines.enter(key, req.raw.signal);
    try {
      const earlier = await receipt.find(store.db);
      if (earlier) return earlier.answer;
      return await handle({
        param,
        input,
        commit: (change, answer) =>
          store.transact(async (tx) => {
            const result = await change(tx);
            await receipt.save(tx, answer ?? result);
            return result;
          }),
      });
    } finally {
      leave();
    }
  }

  const app = new Hono();
  app.use(async (context, next) => {
    await next();
    const [{ method, path }, { status }] = [context.req, context.res];
    context.header("x-content-type-options", "nosniff");
    if (method !== "GET" || status >= 400) log.info({ method, path, status }, () => `${method} ${path} ${status}`);
  });
  app.use(guard(config));
  for (const one of allRoutes(muster)) {
    app.on(one.method, one.path.replace(/\{(\w+)\}/g, ":$1"), async (context) => {
      const answer = await answerOf(context, one);
      return answer instanceof Response ? answer : context.json(answer, one.status);
    });
  }
  app.notFound(() => Promise.reject(new Rejection(404, (t) => t.gateway.notFound)));
  app.onError((error, context) => {
    const t = messagesIn(config.language);
    const refusal = error instanceof Refusal ? error : undefined;
    const status =
      error instanceof Rejection
        ? error.status
        : refusal
          ? STATUSES[refusal.kind]
          : error instanceof Paused
            ? 503
            : 500;
    const text = refusal?.text(t) ?? (error instanceof Paused ? t.gateway.stopping : causeOf(error));
    if (status === 500) log.warn({ stack: error.stack }, () => text);
    return context.json({ error: config.secrets.mask(text) }, status, ERROR_HEADERS[status]);
  });
  return app;
}
