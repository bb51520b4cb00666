// Classifies an outside agent's error as caused by its provider or account, rather than by the task. This file loads no
// SDK, so the engine can import it.
import * as z from "zod";
import { type LocalizedText, UserError } from "../i18n/messages.ts";

export const AUTH_REQUIRED = -32000;
const QUOTA_EXCEEDED = -32003;

/**
 * `transient`: the provider is down or rate-limited, so waiting helps. `unusable`: the agent is signed out or out of
 * quota, which only a person can fix.
 */
export type FaultKind = "transient" | "unusable";

/** Thrown once the agent's process has ended. The next `ask` starts another, which continues from the transcript. */
export class OutsideFault extends UserError {
  constructor(
    agentName: string,
    /** `cause` is the agent's message, with secrets masked. */
    readonly fault: { kind: FaultKind; cause: LocalizedText },
  ) {
    super((t) => t.outside.failed(agentName, fault.cause(t)));
  }
}

export interface AgentError {
  code?: number;
  data?: unknown;
  /** The message, with the data. */
  message: string;
}

/** Claude Code's `errorKind`, then Codex's `codexErrorInfo`. */
const NAMED: Record<FaultKind, string[]> = {
  transient: ["rate_limit", "overloaded", "server_error", "rateLimitExceeded", "serverOverloaded"],
  unusable: [
    ...["authentication_failed", "oauth_org_not_allowed", "billing_error", "account_on_hold", "model_not_found"],
    ...["verification_required", "cloud_credential_error", "usageLimitExceeded", "unauthorized"],
  ],
};
const named = z.object({ errorKind: z.string().optional(), codexErrorInfo: z.string().optional().catch(undefined) });

const UNUSABLE_WORDS =
  /API[ _]key (not valid|expired)|(invalid|incorrect) API key|insufficient[ _](quota|balance)|credit balance|daily quota|usage limit|exhausted your capacity/i;
const TRANSIENT_WORDS =
  /rate.?limit|too many requests|overloaded|high demand|at capacity|service unavailable|stream disconnected|connection error|(cannot|unable to) connect to API|fetch failed|ECONN(REFUSED|RESET)|ETIMEDOUT|EAI_AGAIN/i;

/** Gemini CLI uses the provider's HTTP status as the error code. The others put it in the message. */
function statusOf({ code = 0, message }: AgentError): number | undefined {
  if (code >= 400 && code < 600) return code;
  const written = /(?:status(?:Code)?"?:?|API Error:) ?([45]\d\d)\b/.exec(message)?.[1];
  return written ? Number(written) : undefined;
}

/** Returns `undefined` for any other error, which fails the attempt. */
export function faultKindOf(error: AgentError): FaultKind | undefined {
  const { errorKind, codexErrorInfo } = named.safeParse(error.data).data ?? {};
  const name = errorKind ?? codexErrorInfo ?? "";
  if (error.code === AUTH_REQUIRED || error.code === QUOTA_EXCEEDED) return "unusable";
  if (NAMED.unusable.includes(name) || UNUSABLE_WORDS.test(error.message)) return "unusable";
  if (NAMED.transient.includes(name)) return "transient";
  const status = statusOf(error);
  if (!status) return TRANSIENT_WORDS.test(error.message) ? "transient" : undefined;
  if (status >= 500 || [408, 409, 429].includes(status)) return "transient";
  return [401, 402, 403, 404].includes(status) ? "unusable" : undefined;
}
