// A request's body. Hono's own limit cannot be used: it needs the server to replace the global `Request`.
import * as z from "zod";
import { causeOf, UserError } from "../i18n/messages.ts";
import { Rejection } from "./route.ts";

const MAX_BODY_MB = 32;

export async function bytesOf({ headers, body }: Request): Promise<Buffer> {
  const requireRoom = (size: number) => {
    if (size > MAX_BODY_MB * 2 ** 20) throw new Rejection(413, (t) => t.gateway.tooLarge(MAX_BODY_MB));
  };
  requireRoom(Number(headers.get("content-length")));
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    requireRoom(size);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function parseBody(bytes: Buffer): unknown {
  try {
    return z.looseObject({}).parse(JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes).trim() || "{}"));
  } catch (error) {
    // Not the parser's words, which quote the body.
    throw new UserError((t) => t.gateway.notJson(/position (\d+)/.exec(causeOf(error))?.[1]));
  }
}
