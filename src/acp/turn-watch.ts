// Watches one prompt's updates for a failure of the provider that the agent does not report as an error.
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Dialect } from "./dialects/dialect.ts";

/** The agent's own retry gets one chance, since a new process knows only the transcript. */
const MAX_RETRY_NOTICES = 1;

export class TurnWatch {
  /** Set once the turn has failed. Codex then writes the error as if it were its answer, and ends the turn as usual. */
  error: string | undefined;
  private retryNotices = 0;

  constructor(private readonly dialect: Dialect) {}

  /** Gives the cause once the agent is stuck on a provider that is down, while the run's clock goes on. */
  outageIn(update: SessionUpdate): string | undefined {
    const trouble = this.dialect.troubleIn?.(update);
    if (trouble?.kind === "retrying") return ++this.retryNotices > MAX_RETRY_NOTICES ? trouble.cause : undefined;
    if (trouble) this.error ??= "";
    if (update.sessionUpdate === "usage_update") this.retryNotices = 0;
    const content = update.sessionUpdate === "agent_message_chunk" && update.content;
    if (this.error !== undefined && content && content.type === "text") this.error += content.text;
    return undefined;
  }
}
