// Distinguishes a model that thinks silently from a stalled call.
import { AwakeTimeout } from "../../awake-time.ts";
import type { LocalizedText } from "../../i18n/messages.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Fault } from "../faults.ts";

/** A model may think for this many times the provider's `timeoutSeconds` with nothing to show: 30 minutes by default. */
const THINKING_FACTOR = 15;
const MAX_TIMER_MS = 2 ** 31 - 1;

export class StallWatch {
  /** Set once the call has been aborted as stalled. */
  failure: { kind: Fault["kind"]; text: LocalizedText } | undefined;
  private isThinking: boolean;
  private isSilent = false;
  private idleTimeout: AwakeTimeout;
  private readonly outputTimeout: AwakeTimeout;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly onStall: () => void,
  ) {
    const { dialect, levels, silenceMs } = endpoint;
    // OpenRouter opens no block for thinking that is hidden, and sends only comments meanwhile.
    this.isThinking = dialect === "openrouter" && Boolean(levels?.length);
    this.idleTimeout = new AwakeTimeout(() => this.onSilence(), silenceMs);
    const thinkingMs = Math.min(silenceMs * THINKING_FACTOR, MAX_TIMER_MS);
    // If pings arrived, a retry would think, and be billed, for as long again. Silence may be a dead connection.
    const giveUp = () =>
      this.stall(this.isSilent ? "transient" : "rejected", (t) => t.model.thoughtTooLong(thinkingMs / 1000));
    this.outputTimeout = new AwakeTimeout(giveUp, thinkingMs);
  }

  /** A piece of the answer has come. `isThinking`: a reasoning block is open. */
  onOutput(isThinking: boolean): void {
    this.isThinking = isThinking;
    this.outputTimeout.refresh();
    this.idleTimeout.refresh();
  }

  /** Called for any bytes. Returns whether they show that the model is working. */
  onBytes(): boolean {
    this.isSilent = false;
    if (this.isThinking) this.idleTimeout.refresh();
    return this.isThinking;
  }

  clear(): void {
    this.idleTimeout.clear();
    this.outputTimeout.clear();
  }

  private onSilence(): void {
    const { dialect, silenceMs } = this.endpoint;
    this.isSilent = true;
    // OpenAI promises no pings while a reasoning item is open.
    if (this.isThinking && dialect === "openai") this.idleTimeout = new AwakeTimeout(() => this.onSilence(), silenceMs);
    else this.stall("transient", (t) => t.model.silent(silenceMs / 1000));
  }

  private stall(kind: Fault["kind"], text: LocalizedText): void {
    this.failure ??= { kind, text };
    this.onStall();
  }
}
