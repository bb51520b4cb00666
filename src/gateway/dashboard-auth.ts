// Signing in to the dashboard: a link that works once is traded for a cookie and a key. A browser sends the cookie to
// every port of the host, where an agent's server may listen, so it opens only the pages, which hold no data. The API
// also needs the key, which the page keeps in its origin's storage.
//
// The store holds only digests, made with the gateway's token, so a new token signs everyone out.
import { randomBytes } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import type { Config } from "../config/config.ts";
import type { Engine } from "../engine.ts";
import type { Tx } from "../store/store.ts";
import { digestOf, tokenOf } from "./guard.ts";

const LINK_SECONDS = 3600;
const SIGNED_IN_SECONDS = 30 * 86_400;
export const KEY_HEADER = "muster-dashboard-key";

type Kind = "link" | "cookie" | `key for port ${number}`;
type HttpContext = Context<{ Bindings: HttpBindings }>;

/**
 * Once Muster has left a port, another server may take it, and an open tab would send that one the key. So a key works
 * only on the port that issued it. The port is the socket's, since a client can forge `Host`.
 */
const keyKind = ({ env }: HttpContext): Kind => `key for port ${env.incoming.socket.localPort ?? 0}`;

const storedDigest = (config: Config, kind: Kind, secret = "") =>
  digestOf(`${tokenOf(config)} ${kind} ${secret}`).toString("hex");

/** A browser keeps one set of cookies for all ports, and each home needs its own. */
const cookieName = ({ home }: Config) => `muster-${digestOf(home.root).toString("hex", 0, 4)}`;

async function issue({ db, now }: Tx, config: Config, kind: Kind): Promise<string> {
  const secret = randomBytes(24).toString("base64url");
  const expires_at = now + (kind === "link" ? LINK_SECONDS : SIGNED_IN_SECONDS) * 1000;
  const row = { digest: storedDigest(config, kind, secret), expires_at };
  await db.insertInto("dashboard_tokens").values(row).execute();
  return secret;
}

async function isIssued({ config, store }: Engine, kind: Kind, secret: string | undefined): Promise<boolean> {
  const digest = storedDigest(config, kind, secret);
  const tokens = store.db.selectFrom("dashboard_tokens").select("digest").where("expires_at", ">", Date.now());
  return (await tokens.where("digest", "=", digest).executeTakeFirst()) !== undefined;
}

export const signInLink = async ({ config, store }: Engine, url: string, page = "/"): Promise<string> =>
  `${url}${page}?signin=${await store.transactSynced((tx) => issue(tx, config, "link"))}`;

/** If the link is still good, sets the cookie and returns the key. Nothing else gives out a key. */
export async function redeem(engine: Engine, context: HttpContext, secret: string): Promise<string | undefined> {
  const { config, store } = engine;
  // Anyone may call this, so a wrong link must not cost a write.
  if (!(await isIssued(engine, "link", secret))) return undefined;
  const issued = await store.transactSynced(async (tx) => {
    const link = tx.db.deleteFrom("dashboard_tokens").where("digest", "=", storedDigest(config, "link", secret));
    if (!(await link.returning("digest").executeTakeFirst())) return undefined;
    return { cookie: await issue(tx, config, "cookie"), key: await issue(tx, config, keyKind(context)) };
  });
  const options = { httpOnly: true, sameSite: "Lax", maxAge: SIGNED_IN_SECONDS } as const;
  if (issued) setCookie(context, cookieName(config), issued.cookie, options);
  return issued?.key;
}

export const hasCookie = (engine: Engine, context: HttpContext): Promise<boolean> =>
  isIssued(engine, "cookie", getCookie(context, cookieName(engine.config)));

export const hasKey = (engine: Engine, context: HttpContext): Promise<boolean> =>
  isIssued(engine, keyKind(context), context.req.header(KEY_HEADER));

export async function pruneDashboardTokens({ db, now }: Tx): Promise<void> {
  await db.deleteFrom("dashboard_tokens").where("expires_at", "<", now).execute();
}
