// Makes an outside agent look like a model, so that the same agent loop serves both.

import type { Answer, ModelRequest } from "../models/conversation.ts";
import type { Action } from "../tools/change-guard.ts";
import { Conversation } from "./conversation.ts";
import { permissionsOf } from "./permission.ts";
import type { TurnContext } from "./turn-context.ts";

export class OutsideAgent {
  private conversation: Conversation | undefined;
  /** It lasts as long as the process, which may change files at any time. */
  private action: Action | undefined;

  constructor(private readonly turnContext: TurnContext) {}

  /**
   * Throws if the agent fails, with an `OutsideFault` if the task is not the cause. The process has then ended, and the
   * next call starts another.
   */
  async ask(request: ModelRequest, onProgress?: () => void): Promise<Answer> {
    try {
      this.conversation ??= await this.open();
      return await this.conversation.nextAnswer(request, onProgress);
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    const { conversation, action } = this;
    [this.conversation, this.action] = [undefined, undefined];
    try {
      await conversation?.close();
    } finally {
      await action?.end();
    }
  }

  private async open(): Promise<Conversation> {
    const { access, guard, tools, env } = this.turnContext;
    const { write, exec } = permissionsOf(tools.map(({ name }) => name));
    if (!write && !exec) return Conversation.open(this.turnContext);
    this.action = await guard.beginAction({ isSandboxed: false });
    const { readOnly, endStamp } = this.action;
    return Conversation.open({
      ...this.turnContext,
      access: { ...access, irreplaceable: readOnly },
      env: { ...env, ...(endStamp && { MUSTER_END_STAMP: endStamp }) },
    });
  }
}
