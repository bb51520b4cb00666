// What all calls to a platform share: a time limit, the cause of a failure, and the pause before the next try.
import { once } from "node:events";
import type { Fault } from "./adapter.ts";

const CALL_MS = 60_000;
/** A slow line, at 50 KB a second. */
const BYTES_PER_MS = 50;

/**
 * The time starts afresh whenever the work calls `onProgress`. Not every client gives up at once when it is told to: one
 * may be sleeping out a rate limit.
 */
export function withTimeLimit<Result>(
  stop: AbortSignal,
  work: (signal: AbortSignal, onProgress: () => void) => Promise<Result>,
  bytes = 0,
): Promise<Result> {
  const call = new AbortController();
  const abort = () => call.abort();
  const limitMs = CALL_MS + bytes / BYTES_PER_MS;
  const limit = setTimeout(() => call.abort(new Error(`no answer in ${Math.round(limitMs / 1000)} s`)), limitMs);
  stop.addEventListener("abort", abort);
  const aborted = once(call.signal, "abort").then(() => Promise.reject(call.signal.reason));
  if (stop.aborted) abort();
  return Promise.race([work(call.signal, () => limit.refresh()), aborted]).finally(() => {
    clearTimeout(limit);
    stop.removeEventListener("abort", abort);
  });
}

/** What a failure to connect says is mostly in its cause. */
export function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? rootCause(error.cause) : error.message || ("code" in error ? String(error.code) : error.name);
}

export class HttpStatusError extends Error {
  constructor(readonly response: Response) {
    super(`HTTP ${response.status}`);
  }
}

export async function requireOk(response: Response): Promise<Response> {
  if (response.ok) return response;
  await response.body?.cancel();
  throw new HttpStatusError(response);
}

/** For a failure that is not in the platform's own terms. */
export function httpFault(error: unknown, finalStatuses = [400, 403, 404, 410, 413]): Fault {
  if (!(error instanceof HttpStatusError)) return { cause: rootCause(error) };
  const { status, headers } = error.response;
  const retryAfterMs = Number(headers.get("retry-after")) * 1000 || undefined;
  return { cause: error.message, isFinal: finalStatuses.includes(status), retryAfterMs };
}

export const backoffMs = (failures: number, longestMs: number): number => Math.min(500 * 2 ** failures, longestMs);
