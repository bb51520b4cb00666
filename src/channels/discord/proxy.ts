// discord.js has no option for its WebSocket's agent. So Node's `request` is wrapped, for WebSocket handshakes alone.
import http from "node:http";
import https from "node:https";
import type { Environment } from "../../config/home.ts";
import { WebSocketAgent } from "../websocket-agent.ts";

let agent: WebSocketAgent | undefined;

const needsAgent = (options: http.RequestOptions | undefined) =>
  !options?.agent && Reflect.get(options?.headers ?? {}, "Upgrade") === "websocket";

/** It holds for the rest of the process, with the variables that it was last given. */
export function proxyWebSockets(env: Environment): void {
  const isWrapped = agent !== undefined;
  agent = new WebSocketAgent(env);
  for (const module of isWrapped ? [] : [http, https]) {
    module.request = new Proxy(module.request, {
      apply: (request, self, [options, ...rest]) =>
        Reflect.apply(request, self, [needsAgent(options) ? { ...options, agent } : options, ...rest]),
    });
  }
}
