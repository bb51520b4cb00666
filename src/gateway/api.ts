// The HTTP API: from a request to a route's handler, and from what that returns or refuses to an answer.

import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import * as z from "zod";
import { packageVersion } from "../assets.ts";
import type { Engine } from "../engine.ts";
import { dashboardMessagesIn } from "../i18n/dashboard-wording.ts";
import { causeOf, type Log, type Messages, messagesIn, UserError } from "../i18n/messages.ts";
import { lackOfModel } from "../setup/choose-model.ts";
import { Paused } from "../shutdown.ts";
import { StoreFault } from "../store/faults.ts";
import { gatewayUrl } from "../store/gateways.ts";
import { KeyedMutex } from "../store/keyed-mutex.ts";
import type { Change } from "../store/store.ts";
import { bytesOf, parseBody } from "./body.ts";
import { hasCookie, hasKey, KEY_HEADER, redeem } from "./dashboard-auth.ts";
import { hasToken, refuseForeign } from "./guard.ts";
import { idempotencyRecordFor } from "./idempotency.ts";
import { openApiOf } from "./openapi.ts";
import { DATA_POLICY, isAsset, isPage, PAGE_POLICY, servePages, signedInPage, signedOutPage } from "./pages.ts";
import { type Call, Rejection, type Route, route } from "./route.ts";
import { alertsRoute } from "./routes/alerts.ts";
import { boardRoutes } from "./routes/board.ts";
import { cronRoutes } from "./routes/cron.ts";
import { deliveryRoutes } from "./routes/delivery.ts";
import { eventRoutes } from "./routes/events.ts";
import { fileRoutes } from "./routes/files.ts";
import { historyRoutes } from "./routes/history.ts";
import { outboxRoutes } from "./routes/outbox.ts";
import { projectRoutes } from "./routes/projects.ts";
import { reportRoute } from "./routes/report.ts";
import { requestRoutes } from "./routes/requests.ts";
import { sessionRoutes } from "./routes/sessions.ts";
import { setupRoutes } from "./routes/setup.ts";
import { templateRoutes } from "./routes/templates.ts";
import { transcriptRoute } from "./routes/transcripts.ts";
import { uploadRoutes } from "./routes/uploads.ts";
import * as schemas from "./schemas.ts";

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

function allRoutes(engine: Engine): Route[] {
  const { store } = engine;
  const routes: Route[] = [
    route("get", "/healthz", "Whether it is up")
      .returns(z.object({ ok: z.boolean() }))
      .handle(async () => ({ ok: true })),
    route("get", "/openapi.json", "This document")
      .returns(z.object({ openapi: z.string() }))
      .handle(async () => openApiOf(routes)),
    route("get", "/v1/info", "About this home")
      .returns(schemas.info)
      .handle(async () => ({
        version: packageVersion(),
        language: engine.config.language,
        hasGateway: (await gatewayUrl(store)) !== undefined,
        needsModel: lackOfModel(engine.config) !== undefined,
      })),
    alertsRoute(engine),
    ...setupRoutes(engine),
    ...eventRoutes(engine),
    ...requestRoutes(engine),
    ...uploadRoutes(engine),
    ...projectRoutes(engine),
    ...historyRoutes(engine),
    ...deliveryRoutes(engine),
    ...boardRoutes(engine),
    reportRoute(engine),
    ...fileRoutes(engine),
    transcriptRoute(engine),
    ...sessionRoutes(engine),
    ...outboxRoutes(engine),
    ...cronRoutes(engine),
    ...templateRoutes(engine),
  ];
  return routes;
}

function failureOf(error: Error, t: Messages): { status: Rejection["status"]; text: string } {
  if (error instanceof Rejection) return { status: error.status, text: error.text(t) };
  if (error instanceof UserError) return { status: STATUSES[error.kind], text: error.text(t) };
  if (error instanceof StoreFault) return { status: 500, text: error.text(t) };
  return error instanceof Paused
    ? { status: 503, text: t.gateway.stopping }
    : { status: 500, text: t.run.unexpected(causeOf(error)) };
}

/** With `allowApprovals`, `/mcp` also offers the tools that decide on a checkpoint. */
export function apiOf(engine: Engine, log: Log, allowApprovals: boolean): Hono<{ Bindings: HttpBindings }> {
  const { store } = engine;
  const repeats = new KeyedMutex();
  /** Only a bare language is a choice. The list that every browser sends does not outrank the config. */
  const languageFor = ({ req }: Context) =>
    z.enum(["en", "zh"]).safeParse(req.header("accept-language")).data ?? engine.config.language;
  const messagesFor = (context: Context) =>
    (context.req.header(KEY_HEADER) ? dashboardMessagesIn : messagesIn)(languageFor(context));

  async function answerOf(context: Context, { method, path, isUpload, handle }: Route): Promise<unknown> {
    const [{ req }, t] = [context, messagesFor(context)];
    const param = (name: string) => req.param(name) ?? "";
    const call = {
      param,
      t,
      language: languageFor(context),
      raw: req.raw,
      commit: <Result>(change: Change<Result>) => store.transactSynced(change),
    };
    if (isUpload) return handle({ ...call, input: req.query() });
    const body = method === "post" ? await bytesOf(req.raw) : Buffer.alloc(0);
    const lastSeen = path === "/v1/events" && req.header("last-event-id");
    const input = method === "get" ? { ...req.query(), ...(lastSeen && { after: lastSeen }) } : parseBody(body);
    const key = method !== "get" && req.header("idempotency-key");
    if (!key) return handle({ ...call, input });

    const record = idempotencyRecordFor(key, [method, req.path, body.toString()]);
    const commit: Call<string, unknown>["commit"] = (change, answer) =>
      store.transactSynced(async (tx) => {
        const result = await change(tx);
        await record.save(tx, answer ?? result);
        return result;
      });
    const unlock = await repeats.lock(key, req.raw.signal);
    try {
      const earlier = await record.find(store.db);
      return earlier ? earlier.answer : await handle({ ...call, input, commit });
    } finally {
      unlock();
    }
  }

  const app = new Hono<{ Bindings: HttpBindings }>();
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
    if (secret) {
      const key = await redeem(engine, context, secret);
      return key ? context.html(signedInPage(key)) : context.redirect(new URL(req.url).pathname, 303);
    }
    if ((isRead && req.path === "/healthz") || hasToken(engine.config, req.header("authorization"))) return next();
    const holdsNoData = isRead && (isPage(req.path) || isAsset(req.path));
    if ((await hasCookie(engine, context)) && (holdsNoData || (await hasKey(engine, context)))) return next();
    if (isRead && isPage(req.path)) return context.html(signedOutPage(messagesFor(context)), 401, ERROR_HEADERS[401]);
    throw new Rejection(401, (t) => t.gateway.unauthorised);
  });
  for (const one of allRoutes(engine)) {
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
    return answerMcp({ engine, allowApprovals }, new Request(url, { method, headers, body }), signal);
  });
  servePages(app);
  app.notFound(() => Promise.reject(new Rejection(404, (t) => t.gateway.notFound)));
  app.onError((error, context) => {
    const { status, text } = failureOf(error, messagesFor(context));
    if (status === 500) log.warn({ stack: error.stack }, () => text);
    return context.json({ error: engine.config.secrets.mask(text) }, status, ERROR_HEADERS[status]);
  });
  return app;
}
