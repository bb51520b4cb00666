// A failure of an outside agent that is not the task's fault. This file loads no SDK, so the engine can import it.
import { type LocalizedText, UserError } from "../i18n/messages.ts";

/** The agent's process is gone when this is thrown. The next `ask` starts another, which goes on from the transcript. */
export class OutsideFault extends UserError {
  constructor(
    text: LocalizedText,
    /**
     * `transient`: its provider is down or limits the rate, so waiting helps. `unusable`: it is signed out or out of
     * quota, which only a person can mend. `cause` has the agent's own words, with secrets masked.
     */
    readonly fault: { kind: "transient" | "unusable"; cause: LocalizedText },
  ) {
    super(text);
  }
}
