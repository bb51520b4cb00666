// Serves a job's pages over loopback, for `web_fetch`.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { getRequestListener } from "@hono/node-server";
import { causeOf, UserError } from "../i18n/messages.ts";
import { folderSite, respond } from "../tools/browser/site.ts";

/** A trial that is resumed needs its earlier `port`, which is in its transcripts. */
export async function servePages(folder: string, port = 0) {
  // `respond` refuses every name that begins with a dot, and so `..`.
  const site = folderSite(".", (name) => fs.promises.readFile(path.join(folder, name)));
  const listener = getRequestListener(({ url }) => respond(site, new URL(url)), { overrideGlobalObjects: false });
  const server = http.createServer(listener);
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    throw new UserError((t) => t.eval.cannotServe(port, causeOf(error)));
  });
  const bound = (server.address() as AddressInfo).port;
  return { port: bound, url: `http://127.0.0.1:${bound}`, close: () => server.close().closeAllConnections() };
}
