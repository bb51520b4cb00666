// Adapts an outside agent to `Model`, so that the chain waits out its outages and charges its usage.
import type { Model } from "../models/model.ts";
import { OutsideFault } from "./errors.ts";
import type { OutsideAgent } from "./outside-agent.ts";

export function asModel(agent: OutsideAgent, name: string): Model {
  return {
    name,
    baseUrl: "",
    isAgent: true,
    hasPrice: () => false,
    async answer(request, { meter, onProgress, t }) {
      await meter.check();
      try {
        const answer = await agent.ask(request, onProgress);
        await meter.charge(answer.usage);
        return answer;
      } catch (error) {
        if (error instanceof OutsideFault) return { kind: error.fault.kind, cause: error.fault.cause(t) };
        throw error;
      }
    },
  };
}
