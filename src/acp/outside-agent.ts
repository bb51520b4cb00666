// An outside agent, made to look like a model, so that there is still one loop.
import type { Answer, ModelRequest } from "../models/conversation.ts";
import { Conversation } from "./conversation.ts";
import type { Engagement } from "./engagement.ts";

export class OutsideAgent {
  private conversation: Conversation | undefined;

  constructor(private readonly engagement: Engagement) {}

  /**
   * Refuses, with the reason, if the agent fails: with an `OutsideFault` if the task is not to blame. Its process is
   * gone then, and the next call starts another.
   */
  async ask(request: ModelRequest, onProgress?: () => void): Promise<Answer> {
    this.conversation ??= await Conversation.open(this.engagement);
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
