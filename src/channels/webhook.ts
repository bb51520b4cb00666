// The outgoing webhook: one POST of JSON for each message.
import { type ChannelAdapter, type Credentials, rootCause } from "./adapter.ts";

class HttpError extends Error {
  constructor(readonly response: Response) {
    super(`HTTP ${response.status}`);
  }
}

/** Only these statuses reject the message itself. Any other may be transient, or fixable in the config. */
const FINAL_STATUSES = [400, 413, 422];

export const webhookAdapter = ({ token: url, headers, fetch }: Credentials): ChannelAdapter => ({
  maxLength: Number.POSITIVE_INFINITY,

  async send(to, { id, text, about }, signal) {
    const response = await fetch(url, {
      method: "POST",
      headers: { ...headers, "content-type": "application/json", "idempotency-key": id },
      body: JSON.stringify({ id, event: "message", ...about, to: to || undefined, text }),
      signal,
    });
    await response.body?.cancel();
    if (!response.ok) throw new HttpError(response);
  },

  faultOf(error) {
    if (!(error instanceof HttpError)) return { cause: rootCause(error) };
    const { status, headers } = error.response;
    const retryAfterMs = Number(headers.get("retry-after")) * 1000 || undefined;
    return { cause: error.message, isFinal: FINAL_STATUSES.includes(status), retryAfterMs };
  },
});
