// Serves the dashboard's own files. All that it shows comes from the API.
import fs from "node:fs";
import path from "node:path";
import type { Env, Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { packagePath } from "../assets.ts";
import type { Messages } from "../i18n/messages.ts";
import { digestOf } from "./guard.ts";

const BUILT = packagePath("dist/web");
const CACHE_FOREVER = "private, max-age=31536000, immutable";

export const isPage = (route: string): boolean => /^\/((projects|requests|sessions|schedules)(\/[^/]*)?)?$/.test(route);

export const isAsset = (route: string): boolean => route.startsWith("/assets/");

/** The page for someone who is signed out can load no stylesheet. */
const PLAIN_STYLE =
  "html{color-scheme:light dark;font:16px/1.6 system-ui}main{max-width:26rem;margin:22vh auto;padding:1.5rem}pre{padding:.8rem 1rem;border:1px solid #8886;border-radius:8px}";

export const PAGE_POLICY = [
  "default-src 'none'",
  ...["script", "connect"].map((kind) => `${kind}-src 'self'`),
  // An `img` cannot send the dashboard's key, so the page fetches a picture itself.
  "img-src 'self' blob:",
  `style-src 'self' 'sha256-${digestOf(PLAIN_STYLE).toString("base64")}'`,
  ...["base-uri", "form-action", "frame-ancestors"].map((directive) => `${directive} 'none'`),
].join("; ");

/** For all that is not a page: a browser that is led to open it runs nothing in it, and gives it no origin. */
export const DATA_POLICY = "default-src 'none'; frame-ancestors 'none'; sandbox";

export const signedOutPage = (t: Messages): string =>
  `<!doctype html><html lang="${t.ui.locale}"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Muster</title><style>${PLAIN_STYLE}</style><main><h1>Muster</h1><p>${t.gateway.signedOut}</p><pre>muster dashboard</pre></main></html>`;

const readIndex = () => fs.readFileSync(path.join(BUILT, "index.html"), "utf8");

/** The key travels in the body, which no log and no browser history keeps. */
export const signedInPage = (key: string): string =>
  readIndex().replace("<head>", `<head><meta name="dashboard-key" content="${key}">`);

export function servePages<Bindings extends Env>(app: Hono<Bindings>): void {
  app.get("/assets/:name", (context) => {
    const name = fs.readdirSync(path.join(BUILT, "assets")).find((built) => built === context.req.param("name"));
    if (!name) return context.notFound();
    const headers = { "content-type": getMimeType(name) ?? "", "cache-control": CACHE_FOREVER };
    return context.body(fs.readFileSync(path.join(BUILT, "assets", name)), 200, headers);
  });
  app.get("*", (context) => (isPage(context.req.path) ? context.html(readIndex()) : context.notFound()));
}
