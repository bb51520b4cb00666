// The calls to one model. A rejected request is corrected and retried, and a correction that has worked is kept.
import type { LanguageModelV3 } from "@ai-sdk/provider";
import type { Config } from "../../config/config.ts";
import type { Answer, ModelRequest } from "../conversation.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Fault } from "../faults.ts";
import { metered } from "../meter.ts";
import type { CallContext } from "../model.ts";
import { DIALECTS } from "./dialects.ts";
import { Ollama } from "./ollama.ts";
import { correctedLimits, type Limits, outputLimit } from "./output-limit.ts";
import { NO_QUIRKS, type Quirks, withQuirk } from "./quirks.ts";
import { type CallResult, streamAnswer } from "./stream.ts";

const MAX_TRIES = 12;

export class Client {
  private connecting: Promise<LanguageModelV3> | undefined;
  private readonly ollama: Ollama | undefined;
  private quirks: Quirks;
  private learned: Limits;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly config: Config,
    private readonly send: typeof fetch,
  ) {
    const { dialect, contextWindow, maxTokens, maxTokensField } = endpoint;
    this.ollama = dialect === "ollama" ? new Ollama(endpoint, config.env, send) : undefined;
    this.quirks = { ...NO_QUIRKS, maxTokensField: dialect === "anthropic" ? undefined : maxTokensField };
    this.learned = { contextWindow, maxTokens };
  }

  get limits(): Limits {
    return { ...this.learned, contextWindow: this.ollama?.contextWindow ?? this.learned.contextWindow };
  }

  async answer(request: ModelRequest, context: CallContext): Promise<Answer | Fault> {
    this.connecting ??= DIALECTS[this.endpoint.dialect].connect(this.endpoint, this.ollama?.fetch ?? this.send);
    const [model] = await Promise.all([this.connecting, this.ollama?.describe(context.signal)]);
    const limitUnder = (limits: Limits) => outputLimit(this.endpoint, limits, request.truncations);
    const mask = (text: string) => this.config.secrets.mask(text);
    let { quirks, limits } = this;
    for (let tries = 1; ; tries++) {
      let refusal: CallResult["refusal"];
      const seesPictures = !quirks.refusesPictures && (this.endpoint.seesPictures ?? this.ollama?.seesPictures);
      const endpoint = { ...this.endpoint, seesPictures, maxOutputTokens: limitUnder(limits) };
      const reply = await metered(endpoint, request, context, async (limited) => {
        const tried = await streamAnswer(limited, request, { ...context, model, quirks, mask });
        refusal = tried.refusal;
        return tried.reply;
      });
      if ("role" in reply) {
        if (tries > 1) this.remember(quirks, limits);
        return reply;
      }
      if (refusal && tries < MAX_TRIES) {
        const corrected = correctedLimits(limits, reply.kind, refusal);
        const isLower = limitUnder(corrected) < refusal.outputLimit;
        const mended = isLower ? quirks : withQuirk(quirks, request, reply.kind, refusal);
        if (isLower) limits = corrected;
        if (mended) {
          quirks = mended;
          continue;
        }
      }
      return reply.kind === "forcing" ? { ...reply, kind: "rejected" } : reply;
    }
  }

  /** Keeps what holds for the model. `room`, rejected signatures and rejected pictures belong to one conversation. */
  private remember(quirks: Quirks, { contextWindow, maxTokens }: Limits): void {
    const refusesPictures = quirks.refusesPictures === "model" ? "model" : undefined;
    this.quirks = { ...quirks, refusesSignatures: false, refusesPictures };
    this.learned = { contextWindow, maxTokens };
  }
}
