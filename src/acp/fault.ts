// A failure of an outside agent that is not the task's fault. This file loads no SDK, so the engine can import it.
import { type LocalizedText, UserError } from "../i18n/messages.ts";

/**
 * The agent's process has ended when this is thrown. The next `ask` starts another, which continues from the
 * transcript.
 */
export class OutsideFault extends UserError {
  constructor(
    text: LocalizedText,
    /**
     * `transient`: the provider is down or rate-limited, so waiting helps. `unusable`: the agent is signed out or out
     * of quota, which only a person can fix. `cause` is the agent's message, with secrets masked.
     */
    readonly fault: { kind: "transient" | "unusable"; cause: LocalizedText },
  ) {
    super(text);
  }
}
