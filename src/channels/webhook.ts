// The outgoing webhook: one POST of JSON for each message.
import type { ChannelAdapter, Credentials } from "./adapter.ts";
import { httpFault, requireOk } from "./calls.ts";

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
    }).then(requireOk);
    await response.body?.cancel();
    return undefined;
  },

  faultOf: (error) => httpFault(error, FINAL_STATUSES),
});
