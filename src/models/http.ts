import { lookup } from "node:dns/promises";
import type { Readable } from "node:stream";
import { Agent, buildConnector, type Dispatcher, ProxyAgent } from "undici";
import type { Environment } from "../config/home.ts";
import { withoutBrackets } from "./addresses.ts";
import { proxyFor } from "./proxy.ts";

const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };
const SOCKS_TIMEOUT_MS = 10_000;

/** Not `Readable.toWeb`: on Node 20 it crashes the process if a body with buffered data is cancelled. */
function webStreamOf(body: Readable): ReadableStream {
  const chunks = body.on("error", () => {})[Symbol.asyncIterator]();
  return new ReadableStream({
    pull: (controller) =>
      chunks.next().then(({ done, value }) => (done ? controller.close() : controller.enqueue(value))),
    cancel: () => void body.destroy(),
  });
}

function socksConnector(proxy: URL): buildConnector.connector {
  const secure = buildConnector({});
  async function open({ hostname, port, protocol }: buildConnector.Options) {
    // The bundle gives a CommonJS package no named exports.
    const { SocksClient } = (await import("socks")).default;
    // Only plain SOCKS4 cannot carry a name. A proxy's own look-up works where this machine's may not.
    const host = proxy.protocol === "socks4:" ? (await lookup(hostname, 4)).address : withoutBrackets(hostname);
    const { socket } = await SocksClient.createConnection({
      command: "connect",
      proxy: {
        host: withoutBrackets(proxy.hostname),
        port: Number(proxy.port),
        type: proxy.protocol.startsWith("socks4") ? 4 : 5,
        userId: decodeURIComponent(proxy.username),
        password: decodeURIComponent(proxy.password),
      },
      destination: { host, port: Number(port || (protocol === "https:" ? 443 : 80)) },
      timeout: SOCKS_TIMEOUT_MS,
    });
    return socket;
  }
  return (target, done) =>
    void open(target).then(
      (socket) => (target.protocol === "https:" ? secure({ ...target, httpSocket: socket }, done) : done(null, socket)),
      // The package's own error holds the proxy's password.
      (error: Error) => done(new Error(error.message), null),
    );
}

export function agentFor(proxy: URL | undefined): Dispatcher {
  if (!proxy) return new Agent(NO_TIMEOUTS);
  if (proxy.protocol.startsWith("socks")) return new Agent({ ...NO_TIMEOUTS, connect: socksConnector(proxy) });
  // Many proxies allow a tunnel only to port 443, so plain HTTP is forwarded without one.
  return new ProxyAgent({ ...NO_TIMEOUTS, uri: proxy.href, proxyTunnel: false });
}

/** The rejection of this `fetch` when no response arrives. */
export interface FetchFailure extends TypeError {
  wasConnected: boolean;
}

/** Sets `wasConnected` on the request's `opaque` when it is about to be written to a connection. */
const trackConnection: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) => {
  const onRequestStart = handler.onRequestStart?.bind(handler);
  handler.onRequestStart = (...given) => {
    Object.assign((options as Dispatcher.RequestOptions<object>).opaque ?? {}, { wasConnected: true });
    onRequestStart?.(...given);
  };
  return dispatch(options, handler);
};

/**
 * A form or a stream is read into memory, so that its request has a length. The headers become a plain object, since
 * undici drops any other kind when it forwards through a proxy.
 */
async function encoded(body: RequestInit["body"], headers: Headers) {
  if (!body || typeof body === "string") return { body, headers: Object.fromEntries(headers) };
  const message = new Response(body);
  for (const [name, value] of message.headers) if (!headers.has(name)) headers.set(name, value);
  return { body: Buffer.from(await message.arrayBuffer()), headers: Object.fromEntries(headers) };
}

/**
 * A `fetch` for providers, search engines, channels and MCP servers. Written by hand on undici's `request`, because
 * retries need to know whether a failed request was ever sent (`wasConnected`). Node's own also ignores the proxy
 * variables, and gives up after five silent minutes, which a slow local model can exceed.
 */
export function createFetch(env: Environment): typeof fetch {
  const byProxy = new Map<string | undefined, Dispatcher>();
  function dispatcherFor(url: URL): Dispatcher {
    const proxy = proxyFor(url, env);
    const dispatcher = byProxy.get(proxy?.href) ?? agentFor(proxy).compose(trackConnection);
    byProxy.set(proxy?.href, dispatcher);
    return dispatcher;
  }
  return async (address, { method = "GET", headers, body, signal } = {}) => {
    const url = new URL(String(address));
    const progress = { wasConnected: false };
    const sent = { method, ...(await encoded(body, new Headers(headers))), signal, opaque: progress };
    const answer = dispatcherFor(url).request({ origin: url.origin, path: url.pathname + url.search, ...sent });
    const response = await answer.catch((cause) => {
      // Callers expect the error shape of the standard `fetch`.
      throw signal?.aborted ? cause : Object.assign(new TypeError("fetch failed", { cause }), progress);
    });
    const received = Object.entries(response.headers).map(([name, value]) => [name, String(value)]);
    const hasBody = ![204, 205, 304].includes(response.statusCode);
    if (!hasBody) await response.body.dump();
    return new Response(hasBody ? webStreamOf(response.body) : null, {
      status: response.statusCode,
      headers: received,
    });
  };
}
