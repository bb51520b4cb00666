// Tells a model that thinks in silence from a call that has stalled.
import { AwakeTimeout } from "../../awake-time.ts";
import type { LocalizedText } from "../../i18n/messages.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Fault } from "../faults.ts";

/** A model may think for this many times the provider's `timeoutSeconds` with nothing to show: 30 minutes by default. */
const THINKING_FACTOR = 15;
const MAX_TIMER_MS = 2 ** 31 - 1;

export class StallWatch {
  /** Why the call was ended, once it has been. */
  failure: { kind: Fault["kind"]; text: LocalizedText } | undefined;
  private isThinking: boolean;
  private isSilent = false;
  private sinceSignOfLife: AwakeTimeout;
  private readonly sinceOutput: AwakeTimeout;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly onStall: () => void,
  ) {
    const { dialect, levels, silenceMs } = endpoint;
    // OpenRouter opens no block for thinking that is hidden, and sends only comments meanwhile.
    this.isThinking = dialect === "openrouter" && Boolean(levels?.length);
    this.sinceSignOfLife = new AwakeTimeout(() => this.onSilence(), silenceMs);
    const thinkingMs = Math.min(silenceMs * THINKING_FACTOR, MAX_TIMER_MS);
    // After pings, the same request would be thought about, and billed, for as long again. Silence may be a dead line.
    const giveUp = () =>
      this.stall(this.isSilent ? "transient" : "rejected", (t) => t.model.thoughtTooLong(thinkingMs / 1000));
    this.sinceOutput = new AwakeTimeout(giveUp, thinkingMs);
  }

  /** A piece of the answer has come. `isThinking`: a reasoning block is open. */
  onOutput(isThinking: boolean): void {
    this.isThinking = isThinking;
    this.sinceOutput.refresh();
    this.sinceSignOfLife.refresh();
  }

  /** Anything at all has come. Gives whether that shows the model to be at work. */
  onBytes(): boolean {
    this.isSilent = false;
    if (this.isThinking) this.sinceSignOfLife.refresh();
    return this.isThinking;
  }

  clear(): void {
    this.sinceSignOfLife.clear();
    this.sinceOutput.clear();
  }

  private onSilence(): void {
    const { dialect, silenceMs } = this.endpoint;
    this.isSilent = true;
    // OpenAI promises no pings while a reasoning item is open.
    if (this.isThinking && dialect === "openai")
      this.sinceSignOfLife = new AwakeTimeout(() => this.onSilence(), silenceMs);
    else this.stall("transient", (t) => t.model.silent(silenceMs / 1000));
  }

  private stall(kind: Fault["kind"], text: LocalizedText): void {
    this.failure ??= { kind, text };
    this.onStall();
  }
}
