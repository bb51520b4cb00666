// Puts an outside agent where a chain expects a model, so that its outages are waited out and its usage is charged.
import type { Answer, ModelRequest } from "../models/conversation.ts";
import type { Model } from "../models/model.ts";
import { OutsideFault } from "./fault.ts";

export function asModel(agent: { ask(request: ModelRequest): Promise<Answer> }, name: string): Model {
  return {
    name,
    baseUrl: "",
    apiKey: undefined,
    contextWindow: undefined,
    inputTokenLimit: undefined,
    isAgent: true,
    hasPrice: () => false,
    async answer(request, { meter, onProgress }) {
      await meter.check();
      const onText = (text: string) => {
        if (text !== "") onProgress?.();
        request.onText?.(text);
      };
      try {
        const answer = await agent.ask({ ...request, onText });
        await meter.charge(answer.usage);
        return answer;
      } catch (error) {
        if (error instanceof OutsideFault) return error.fault;
        throw error;
      }
    },
  };
}
