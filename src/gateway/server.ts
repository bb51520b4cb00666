import { once } from "node:events";
import http from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { Engine } from "../engine.ts";
import { causeOf, codeOf, type Log, UserError } from "../i18n/messages.ts";
import { apiOf } from "./api.ts";

export async function listen(engine: Engine, port: number, log: Log, allowApprovals = false) {
  const api = apiOf(engine, log, allowApprovals);
  // The providers' packages have to find the real `Response`.
  const server = http.createServer(getRequestListener(api.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    throw new UserError((t) => t.gateway.cannotListen(port, String(codeOf(error) ?? causeOf(error))));
  });
  const address = server.address();
  return { server, url: `http://127.0.0.1:${typeof address === "object" ? address?.port : port}` };
}
