// Who may talk to the gateway.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import fs from "node:fs";
import type { MiddlewareHandler } from "hono";
import { type Config, loadConfig } from "../config/config.ts";
import { requireExpanded } from "../config/expand.ts";
import type { Environment } from "../config/home.ts";
import type { Engine } from "../engine.ts";
import { UserError } from "../i18n/messages.ts";
import { ensureWritable } from "../input/files.ts";
import { Rejection } from "./route.ts";

const MIN_TOKEN_CHARS = 16;
/** With any port, so that a tunnel works. Any other name could be one that a web page has pointed at this machine. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** Returns whether it had to make one. The config then has to be read again. */
export function ensureToken({ home, gatewayToken }: Config): boolean {
  if (gatewayToken) return false;
  ensureWritable(home.root, 0o700);
  fs.writeFileSync(home.tokenFile, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600 });
  return true;
}

export function tokenOf({ gatewayToken = "", env }: Config): string {
  const token = requireExpanded(gatewayToken, env);
  if (token.length < MIN_TOKEN_CHARS || /[^!-~]/.test(token))
    throw new UserError((t) => t.gateway.weakToken(MIN_TOKEN_CHARS));
  return token;
}

export async function requireToken(engine: Engine, env: Environment): Promise<void> {
  if (ensureToken(engine.config)) engine.reconfigure(await loadConfig(env));
  tokenOf(engine.config);
}

export const refuseForeign: MiddlewareHandler = async ({ req }, next) => {
  const [host = "", origin] = [req.header("host"), req.header("origin")];
  if (!LOOPBACK.test(host) || (origin !== undefined && origin.toLowerCase() !== `http://${host.toLowerCase()}`))
    throw new Rejection(403, (t) => t.gateway.foreign);
  await next();
};

export const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest();

export function hasToken(config: Config, authorization = ""): boolean {
  const [, given = ""] = /^Bearer +(\S+) *$/i.exec(authorization) ?? [];
  return timingSafeEqual(digestOf(given), digestOf(tokenOf(config)));
}
