// Signing in to the dashboard: a link that works once is traded for a cookie. The store holds only their digests, made
// with the gateway's token, so a new token signs everyone out.
import { randomBytes } from "node:crypto";
import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import type { Config } from "../config/config.ts";
import type { Engine } from "../engine.ts";
import type { Tx } from "../store/store.ts";
import { digestOf, tokenOf } from "./guard.ts";

const LIFE_SECONDS = { link: 3600, cookie: 30 * 86_400 };
type Kind = keyof typeof LIFE_SECONDS;

const keyOf = (config: Config, kind: Kind, secret = "") =>
  digestOf(`${tokenOf(config)} ${kind} ${secret}`).toString("hex");

/** A browser keeps one set of cookies for all ports, and each home needs its own. */
const cookieName = ({ home }: Config) => `muster-${digestOf(home.root).toString("hex", 0, 4)}`;

async function issue({ config, store }: Engine, kind: Kind): Promise<string> {
  const secret = randomBytes(24).toString("base64url");
  const row = { digest: keyOf(config, kind, secret), expires_at: Date.now() + LIFE_SECONDS[kind] * 1000 };
  await store.transact((tx) => tx.db.insertInto("dashboard_tokens").values(row).execute());
  return secret;
}

export const signInLink = async (engine: Engine, url: string, page = "/"): Promise<string> =>
  `${url}${page}?signin=${await issue(engine, "link")}`;

/** Sets the cookie, if the link is still good. */
export async function redeem(engine: Engine, context: Context, secret: string): Promise<void> {
  const { config, store } = engine;
  const digest = keyOf(config, "link", secret);
  const link = await store.transact(({ db }) =>
    db.deleteFrom("dashboard_tokens").where("digest", "=", digest).returning("expires_at").executeTakeFirst(),
  );
  if (!link || link.expires_at < Date.now()) return;
  const options = { httpOnly: true, sameSite: "Lax", maxAge: LIFE_SECONDS.cookie } as const;
  setCookie(context, cookieName(config), await issue(engine, "cookie"), options);
}

export async function isSignedIn({ config, store }: Engine, context: Context): Promise<boolean> {
  const digest = keyOf(config, "cookie", getCookie(context, cookieName(config)));
  const tokens = store.db.selectFrom("dashboard_tokens").select("digest").where("expires_at", ">", Date.now());
  return (await tokens.where("digest", "=", digest).executeTakeFirst()) !== undefined;
}

export async function pruneDashboardTokens({ db, now }: Tx): Promise<void> {
  await db.deleteFrom("dashboard_tokens").where("expires_at", "<", now).execute();
}
