import type { Readable } from "node:stream";
import { EnvHttpProxyAgent, request } from "undici";
import type { Environment } from "../config/home.ts";

/** Not `Readable.toWeb`: on Node 20 that ends the process if a body which has data waiting is cancelled. */
function webStreamOf(body: Readable): ReadableStream {
  const chunks = body.on("error", () => {})[Symbol.asyncIterator]();
  return new ReadableStream({
    pull: (controller) =>
      chunks.next().then(({ done, value }) => (done ? controller.close() : controller.enqueue(value))),
    cancel: () => void body.destroy(),
  });
}

/**
 * A `fetch` for providers, search engines, channels and MCP servers. Unlike Node's, it honours the proxy variables, and it does not give up
 * after five silent minutes: a slow local model may be allowed more.
 */
export function createFetch(env: Environment): typeof fetch {
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY,
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY,
    noProxy: `localhost,127.0.0.1,[::1],${env.no_proxy ?? env.NO_PROXY ?? ""}`,
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  return async (url, { method = "GET", headers, body, signal } = {}) => {
    const sent = { method, headers: new Headers(headers), body: body?.toString(), signal, dispatcher };
    // The provider packages take a failure to connect only in the shape that `fetch` gives it.
    const response = await request(String(url), sent).catch((cause) => {
      throw signal?.aborted ? cause : new TypeError("fetch failed", { cause });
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
