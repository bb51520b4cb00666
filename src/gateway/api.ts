// The HTTP API: from a request to a route's handler, and from what that gives or refuses to an answer.
import { type Context, Hono } from "hono";
import * as z from "zod";
import { packageVersion } from "../assets.ts";
import { causeOf, type Log, type Messages, messagesIn, Refusal } from "../i18n/messages.ts";
import type { Muster } from "../muster.ts";
import { Paused } from "../sessions/worker.ts";
import { gatewayUrl } from "../store/gateways.ts";
import { Lines } from "../store/lines.ts";
import { boardRoutes } from "./board-routes.ts";
import { bytesOf, parseBody } from "./body.ts";
import { cronRoutes } from "./cron-routes.ts";
import { eventRoutes } from "./event-routes.ts";
import { hasToken, refuseForeign } from "./guard.ts";
import { openApiOf } from "./openapi.ts";
import { outboxRoutes } from "./outbox-routes.ts";
import { DATA_POLICY, isPage, PAGE_POLICY, servePages, signedOutPage } from "./pages.ts";
import { isSignedIn, redeem } from "./passes.ts";
import { projectRoutes } from "./project-routes.ts";
import { receiptFor } from "./receipts.ts";
import { requestRoutes } from "./request-routes.ts";
import { NOTHING, Rejection, type Route, route } from "./route.ts";
import { sessionRoutes } from "./session-routes.ts";
import * as shapes from "./shapes.ts";
import { transcriptRoute } from "./transcripts.ts";

const STATUSES = { invalid: 400, missing: 404, untimely: 409 } as const;

/** The rest of a body that is too large is never read, so its connection cannot be used again. */
const ERROR_HEADERS: Record<number, Record<string, string>> = {
  401: { "www-authenticate": "Bearer" },
  405: { allow: "POST" },
  413: { connection: "close" },
};

const HEADERS = {
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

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
    route({ ...get, path: "/v1/info", summary: "About this home", output: shapes.info }, async () => ({
      version: packageVersion(),
      language: muster.config.language,
      hasGateway: (await gatewayUrl(store.db, muster.worker.owners)) !== undefined,
    })),
    ...eventRoutes(muster),
    ...requestRoutes(muster),
    ...projectRoutes(muster),
    ...boardRoutes(muster),
    transcriptRoute(muster),
    ...sessionRoutes(muster),
    ...outboxRoutes(muster),
    ...cronRoutes(muster),
  ];
  return routes;
}

function failureOf(error: Error, t: Messages): { status: Rejection["status"]; text: string } {
  if (error instanceof Rejection) return { status: error.status, text: error.text(t) };
  if (error instanceof Refusal) return { status: STATUSES[error.kind], text: error.text(t) };
  return error instanceof Paused ? { status: 503, text: t.gateway.stopping } : { status: 500, text: causeOf(error) };
}

/** `allowApprovals` is about the tools of `/mcp`. */
export function apiOf(muster: Muster, log: Log, allowApprovals: boolean): Hono {
  const { config, store } = muster;
  const lines = new Lines();
  /** Only a bare language is a choice. The list that every browser sends does not outrank the config. */
  const messagesFor = ({ req }: Context) =>
    messagesIn(z.enum(["en", "zh"]).safeParse(req.header("accept-language")).data ?? config.language);

  async function answerOf(context: Context, { method, path, handle }: Route): Promise<unknown> {
    const [{ req }, t] = [context, messagesFor(context)];
    const param = (name: string) => req.param(name) ?? "";
    const body = method === "post" ? await bytesOf(req.raw) : Buffer.alloc(0);
    const lastSeen = path === "/v1/events" && req.header("last-event-id");
    const input = method === "get" ? { ...req.query(), ...(lastSeen && { after: lastSeen }) } : parseBody(body);
    const key = method !== "get" && req.header("idempotency-key");
    if (!key) return handle({ param, input, t, commit: (change) => store.transact(change) });

    const receipt = receiptFor(key, [method, req.path, body.toString()]);
    const leave = await lines.enter(key, req.raw.signal);
    try {
      const earlier = await receipt.find(store.db);
      if (earlier) return earlier.answer;
      return await handle({
        param,
        input,
        t,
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
    for (const [name, value] of Object.entries(HEADERS))
      if (!context.res.headers.has(name)) context.header(name, value);
    context.header("content-security-policy", isPage(path) ? PAGE_POLICY : DATA_POLICY);
    if (method !== "GET" || status >= 400) log.info({ method, path, status }, () => `${method} ${path} ${status}`);
  });
  app.use(refuseForeign);
  app.use(async (context, next) => {
    const { req } = context;
    const isRead = ["GET", "HEAD"].includes(req.method);
    const secret = req.method === "GET" && isPage(req.path) && req.query("signin");
    if (secret) return redeem(muster, context, secret).then(() => context.redirect(new URL(req.url).pathname, 303));
    if ((isRead && req.path === "/healthz") || hasToken(config, req.header("authorization"))) return next();
    if (await isSignedIn(muster, context)) return next();
    if (isRead && isPage(req.path)) return context.html(signedOutPage(messagesFor(context)), 401, ERROR_HEADERS[401]);
    throw new Rejection(401, (t) => t.gateway.unauthorised);
  });
  for (const one of allRoutes(muster)) {
    app.on(one.method, one.path.replace(/\{(\w+)\}/g, ":$1"), async (context) => {
      const answer = await answerOf(context, one);
      return answer instanceof Response ? answer : context.json(answer, one.status);
    });
  }
  app.all("/mcp", async ({ req: { raw } }) => {
    const { url, method, headers, signal } = raw;
    if (method !== "POST") throw new Rejection(405, (t) => t.mcp.postOnly);
    const body = await bytesOf(raw);
    const { answerMcp } = await import("../mcp/http.ts");
    return answerMcp(muster, allowApprovals, new Request(url, { method, headers, body }), signal);
  });
  servePages(app);
  app.notFound(() => Promise.reject(new Rejection(404, (t) => t.gateway.notFound)));
  app.onError((error, context) => {
    const { status, text } = failureOf(error, messagesFor(context));
    if (status === 500) log.warn({ stack: error.stack }, () => text);
    return context.json({ error: config.secrets.mask(text) }, status, ERROR_HEADERS[status]);
  });
  return app;
}
