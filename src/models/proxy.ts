// Reads the proxy variables as curl does.
import { isIP } from "node:net";
import querystring from "node:querystring";
import type { Environment } from "../config/home.ts";
import { UserError } from "../i18n/messages.ts";
import { isInRanges, isLoopback } from "./addresses.ts";

/** curl's port for any proxy that has none, except an HTTPS one. */
const DEFAULT_PORT = "1080";

const variable = (env: Environment, name: string) => (env[name] || env[name.toUpperCase()])?.trim() || undefined;

export const proxySettings = (env: Environment) =>
  ["https_proxy", "http_proxy", "all_proxy", "no_proxy"].map((name) => variable(env, name));

function isExempt({ hostname, port, protocol }: URL, noProxy: string): boolean {
  const host = hostname.replace(/\.$/, "");
  const exempts = (entry: string) => {
    const [, name = entry, onlyPort] = /^(\[.*\]|[^:]+):(\d+)$/.exec(entry) ?? [];
    if (onlyPort && onlyPort !== (port || (protocol === "https:" ? "443" : "80"))) return false;
    const domain = name.replace(/^\*?\.|\.$|[[\]]/g, "");
    const isName = domain !== "" && !isIP(host) && `.${host}`.endsWith(`.${domain}`);
    return name === "*" || isName || isInRanges(host, domain);
  };
  const entries = noProxy.toLowerCase().split(/[\s,]+/);
  return entries.some(exempts);
}

/** Returns the proxy for a request, if any. Throws on an invalid variable, so that no request bypasses the proxy. */
export function proxyFor(target: URL, env: Environment): URL | undefined {
  // For HTTPS, curl never uses `http_proxy`. Many other programs do, so it comes last.
  const names = target.protocol === "https:" ? ["https_proxy", "all_proxy", "http_proxy"] : ["http_proxy", "all_proxy"];
  const name = names.find((one) => variable(env, one));
  const given = name && variable(env, name);
  if (!given || isLoopback(target.hostname) || isExempt(target, variable(env, "no_proxy") ?? "")) return undefined;
  const proxy = URL.parse(given.includes("://") ? given : `http://${given}`);
  // The value may hold a password, so the message names only the variable.
  if (!proxy?.hostname || !/^(https?|socks(4a?|5h?)?):$/.test(proxy.protocol))
    throw new UserError((t) => t.model.badProxy(name.toUpperCase()));
  if (!/:\d+\/?$/.test(given) && !proxy.port && proxy.protocol !== "https:") proxy.port = DEFAULT_PORT;
  // A `%` that begins no escape stands for itself.
  proxy.username = encodeURIComponent(querystring.unescape(proxy.username));
  proxy.password = encodeURIComponent(querystring.unescape(proxy.password));
  return proxy;
}
