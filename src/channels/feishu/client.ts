// The official SDK's client, on Muster's `fetch`. The SDK's own transport knows nothing of the home's proxy variables.
import {
  Client,
  CTenantAccessToken,
  DefaultCache,
  type HttpInstance,
  type HttpRequestOptions,
} from "@larksuiteoapi/node-sdk";
import * as z from "zod";
import type { Fault } from "../adapter.ts";
import { HttpStatusError, httpFault } from "../calls.ts";

const EXPIRED_TOKEN = [99991661, 99991663, 99991664];
const RATE_LIMITED = [11232, 11233, 11247, 230020, 99991400];
const STILL_SENDING = 230049;
/** The bot is off, or lacks a permission. Once that is mended in the developer console, the message should go out. */
const NOT_SET_UP = [230006, 99991672];
const QUOTA_USED_UP = 99991403;
/** Every try counts against a monthly quota of calls, so what will not mend soon is tried seldom. */
const QUOTA_RETRY_MS = 3_600_000;
const NOT_SET_UP_RETRY_MS = 300_000;

/** The SDK's log has requests in it, with the app's secret. */
export const SILENT = { error() {}, warn() {}, info() {}, debug() {}, trace() {} };

export class FeishuError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly response: Response,
  ) {
    super(`${code} ${message}`);
  }
}

const envelope = z.looseObject({ code: z.number(), msg: z.string().default("") });

type Request = HttpRequestOptions<unknown> & { signal?: AbortSignal };

/** As in axios, which the SDK is written for, an object with a file in it is sent as a form. */
function bodyOf(data: unknown): Pick<RequestInit, "body" | "headers"> {
  const fields = Object.entries(data ?? {});
  if (!fields.some(([, value]) => value instanceof Blob))
    return data ? { body: JSON.stringify(data), headers: { "content-type": "application/json; charset=utf-8" } } : {};
  const form = new FormData();
  for (const [name, value] of fields) form.append(name, value);
  return { body: form };
}

/** Rejects unless the answer's code is 0. For a `stream`, it returns the `Response`. */
export function transportOn(send: typeof fetch): HttpInstance {
  async function request({ url, method = "GET", params, data, headers, responseType, timeout, signal }: Request) {
    const query = new URLSearchParams(params).toString();
    const { body, headers: ofBody } = bodyOf(data);
    const response = await send(query ? `${url}?${query}` : String(url), {
      method: method.toUpperCase(),
      headers: { ...headers, ...ofBody },
      body,
      signal: signal ?? AbortSignal.timeout(timeout ?? 30_000),
    });
    if (responseType === "stream" && response.ok) return response;
    const answer = envelope.safeParse(await response.json().catch(() => undefined)).data;
    if (!answer) throw new HttpStatusError(response);
    if (answer.code !== 0) throw new FeishuError(answer.code, answer.msg, response);
    return answer;
  }
  // The SDK's clients call no other method.
  return { request, post: (url: string, data: unknown) => request({ url, method: "POST", data }) } as HttpInstance;
}

export interface App {
  appId: string;
  appSecret: string;
  domain: string;
  httpInstance: HttpInstance;
}

export type Call = (request: Request & { signal: AbortSignal }) => Promise<unknown>;

/** The SDK's typed methods cannot be aborted, so every call goes through its `request`, which gets and keeps the token. */
export function callerFor(app: App): Call {
  const cache = new DefaultCache();
  const client = new Client({ ...app, cache, logger: SILENT });
  return (request) =>
    client.request(request as Parameters<Client["request"]>[0]).catch(async (error) => {
      if (error instanceof FeishuError && EXPIRED_TOKEN.includes(error.code))
        await cache.set(CTenantAccessToken, "", undefined, { namespace: app.appId });
      throw error;
    });
}

export function faultOf(error: unknown): Fault {
  if (!(error instanceof FeishuError)) return httpFault(error, [413]);
  const { code, message: cause, response } = error;
  if (code === QUOTA_USED_UP) return { cause, retryAfterMs: QUOTA_RETRY_MS };
  if (RATE_LIMITED.includes(code))
    return { cause, retryAfterMs: Number(response.headers.get("x-ogw-ratelimit-reset")) * 1000 || undefined };
  if (NOT_SET_UP.includes(code)) return { cause, retryAfterMs: NOT_SET_UP_RETRY_MS };
  // These are the messenger's own codes. Any other, such as one for a wrong secret, says nothing against the message.
  const isAboutMessage = (code >= 230_000 && code < 235_000) || (code >= 99_992_300 && code < 99_992_500);
  return { cause, isFinal: isAboutMessage && code !== STILL_SENDING && response.status < 500 };
}
