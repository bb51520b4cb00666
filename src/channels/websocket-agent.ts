// The platforms' WebSocket clients take one of Node's agents, and not the dispatcher of Muster's `fetch`.
import type { ClientRequest } from "node:http";
import http from "node:http";
import https from "node:https";
import { Agent, type AgentConnectOpts } from "agent-base";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";
import type { Environment } from "../config/home.ts";
import { proxyFor } from "../models/proxy.ts";

/** Connects as the proxy variables say. */
export class WebSocketAgent extends Agent {
  constructor(private readonly env: Environment) {
    super();
  }

  connect({ host }: ClientRequest, { port, secureEndpoint }: AgentConnectOpts): http.Agent {
    const name = host.includes(":") ? `[${host}]` : host;
    const proxy = proxyFor(new URL(`${secureEndpoint ? "https" : "http"}://${name}:${port}`), this.env);
    if (!proxy) return secureEndpoint ? new https.Agent() : new http.Agent();
    if (!proxy.protocol.startsWith("socks")) return new HttpsProxyAgent(proxy);
    // As in `fetch`, the proxy looks the name up.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"));
  }
}
