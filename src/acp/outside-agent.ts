// Makes an outside agent look like a model, so that the same agent loop serves both.
import type { Answer, ModelRequest } from "../models/conversation.ts";
import { Conversation } from "./conversation.ts";
import type { TurnContext } from "./turn-context.ts";

export class OutsideAgent {
  private conversation: Conversation | undefined;

  constructor(private readonly turnContext: TurnContext) {}

  /**
   * Throws if the agent fails, with an `OutsideFault` if the task is not the cause. The process has then ended, and the
   * next call starts another.
   */
  async ask(request: ModelRequest, onProgress?: () => void): Promise<Answer> {
    this.conversation ??= await Conversation.open(this.turnContext);
    try {
      return await this.conversation.nextAnswer(request, onProgress);
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    const { conversation } = this;
    this.conversation = undefined;
    await conversation?.close();
  }
}
