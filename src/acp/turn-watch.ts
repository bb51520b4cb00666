// Watches one prompt's updates for a failure of the provider that the agent does not report as an error.
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { chunkText, type Dialect } from "./dialects/dialect.ts";

/** The agent may retry once by itself, since a new process would know only the transcript. */
const MAX_RETRY_NOTICES = 1;

export class TurnWatch {
  /** Set once the turn has failed. Codex then writes the error as if it were its answer, and ends the turn as usual. */
  error: string | undefined;
  private retryNotices = 0;

  constructor(private readonly dialect: Dialect) {}

  /** Returns the cause once the agent is stuck retrying a provider that is down, which uses up the run's time. */
  outageIn(update: SessionUpdate): string | undefined {
    const providerError = this.dialect.providerErrorIn?.(update);
    if (providerError?.kind === "retrying")
      return ++this.retryNotices > MAX_RETRY_NOTICES ? providerError.cause : undefined;
    if (providerError) this.error ??= "";
    if (update.sessionUpdate === "usage_update") this.retryNotices = 0;
    if (this.error !== undefined) this.error += chunkText(update, "agent_message_chunk");
    return undefined;
  }
}
