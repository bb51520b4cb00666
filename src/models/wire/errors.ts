// Parses a server's error, in any of its shapes, into a `Fault`.
import { causeOf, type LocalizedText, type Messages, UserError } from "../../i18n/messages.ts";
import { parsedJson } from "../../input/data.ts";
import { isMap } from "../../input/fields.ts";
import type { Endpoint } from "../endpoint.ts";
import { classify, type ErrorReply, type Fault } from "../faults.ts";

const MAX_CAUSE_CHARS = 400;
const MAX_DETAIL_CHARS = 8000;

/** A failed call: the server's error, or a fault whose kind is already known. */
export class WireError extends Error {
  constructor(readonly failure: ErrorReply | { kind: Fault["kind"]; text: LocalizedText }) {
    super("the call to the provider failed");
  }
}

/** A server's error with its request, from which a corrected request may be derived. */
export interface RefusedRequest {
  error: ErrorReply;
  body: string;
  outputLimit: number;
}

/** A web page's title, or else its text. Anything else stays as it is. */
export function plainText(body: string): string {
  if (!/^\s*</.test(body)) return body;
  const page = body.slice(0, MAX_DETAIL_CHARS);
  return /<title[^>]*>([^<]+)/i.exec(page)?.[1] ?? page.replace(/<(script|style)[\s\S]*?(<\/\1>|$)|<[^>]*>/gi, " ");
}

/** The error in a JSON body or in a stream's event, if there is one. */
export function errorIn(value: unknown): unknown {
  if (!isMap(value)) return undefined;
  const { error, response, choices, base_resp, type, object, code, success } = value;
  const [choice] = Array.isArray(choices) ? choices : [];
  const inner = error || (isMap(response) && response.error) || (isMap(choice) && choice.error);
  if (typeof inner === "string") return { code, status: value.status, message: [inner, value.message].join(" ") };
  if (isMap(inner) && Object.values(inner).some(Boolean)) return inner;
  if (isMap(base_resp) && base_resp.status_code) return { message: base_resp.status_msg }; // MiniMax
  const isBare = !choices && !type && code && (value.message ?? value.msg);
  return type === "error" || object === "error" || success === false || isBare ? value : undefined;
}

const asText = (part: unknown) => (typeof part === "string" ? part : JSON.stringify(part));

function messageOf(error: unknown): string | undefined {
  if (!isMap(error)) return undefined;
  const words = error.message ?? error.msg ?? error.detail;
  // OpenRouter's own message says only that the upstream provider failed.
  const relayed = isMap(error.metadata) ? error.metadata.raw : undefined;
  const parts = [words, relayed].filter(Boolean);
  return parts.map(asText).join(": ").trim() || undefined;
}

/** `status` is omitted for an error sent under status 200, whose body may then name one. */
export function errorReply(body: string, status?: number, headers: Record<string, string> = {}): ErrorReply {
  const [value] = [parsedJson(body)].flat();
  const error = errorIn(value) ?? value;
  const named = isMap(error) ? [error.code, error.status, error.status_code, error.statusCode].map(Number) : [];
  const message = messageOf(error) ?? plainText(body);
  // The model's broken output must not be matched as part of the server's error.
  const rest = isMap(error) ? JSON.stringify({ ...error, failed_generation: undefined }) : "";
  const details = `${message} ${rest}`.slice(0, MAX_DETAIL_CHARS);
  return { status: status ?? named.find((code) => code >= 400 && code < 600), message, details, headers };
}

/** The provider packages wrap what their `fetch` throws. */
export function failureIn(error: unknown): WireError["failure"] {
  for (let inner = error; inner instanceof Error; inner = inner.cause) {
    if (inner instanceof WireError) return inner.failure;
    if (inner instanceof UserError) return { kind: "unusable", text: inner.text };
  }
  // Any other error is a package failing to encode the request or decode the answer, which a retry would repeat.
  return error instanceof Error ? { kind: "rejected", text: () => causeOf(error) } : errorReply(JSON.stringify(error));
}

/** Coding plans are sold for use with certain coding agents, and reject any other client. */
function isCodingPlan({ baseUrl, apiKey = "" }: Endpoint, { status = 0, message }: ErrorReply): boolean {
  const isPlan = /\/\/coding[.-]|\/coding(\/|$)/.test(baseUrl) || /^sk-(sp|kimi)-/.test(apiKey);
  return /only available for coding agents/i.test(message) || (isPlan && [401, 403, 405].includes(status));
}

type FaultContext = { t: Messages; mask(text: string): string };

export function faultOf(failure: WireError["failure"], endpoint: Endpoint, { t, mask }: FaultContext): Fault {
  const sanitize = (text: string) => mask(text).replace(/\s+/g, " ").trim().slice(0, MAX_CAUSE_CHARS).toWellFormed();
  if ("kind" in failure) return { kind: failure.kind, cause: sanitize(failure.text(t)) };
  const cause = sanitize(`${failure.status ?? ""} ${failure.message}`);
  if (isCodingPlan(endpoint, failure)) return { kind: "unusable", cause: t.model.codingPlan(cause) };
  return { ...classify(failure), cause };
}
