// Which of the team's models answer.
import type { Config } from "../config/config.ts";
import type { Agent } from "../config/team.ts";
import { type Messages, Refusal } from "../i18n/messages.ts";
import { modelsFor } from "../models/choice.ts";
import { type Endpoint, endpointOf } from "../models/endpoint.ts";
import { Models } from "../models/models.ts";

export interface ModelUse {
  /** As the config writes it. One model may go by several. */
  names: string[];
  agents: [Agent, ...Agent[]];
  /** Or why it cannot be called. */
  endpoint: Endpoint | Refusal;
}

/** Each model that an agent or its sub-agents would use, once for each key that it is called with. */
export async function modelsInUse(config: Config, alsoForMain: string[] = []): Promise<ModelUse[]> {
  const uses = new Map<string, ModelUse>();
  for (const agent of config.members.values()) {
    const names = agent.runtime
      ? []
      : [...modelsFor(config, { agent }), ...modelsFor(config, { agent, requester: agent })];
    for (const name of new Set([...names, ...(agent.id === "main" ? alsoForMain : [])])) {
      const endpoint = await endpointOf(config, agent, name).catch((error) =>
        error instanceof Refusal ? error : Promise.reject(error),
      );
      const key = endpoint instanceof Refusal ? name : `${endpoint.name} ${endpoint.apiKey}`;
      const use = uses.get(key) ?? { names: [], agents: [agent], endpoint };
      if (!use.names.includes(name)) use.names.push(name);
      if (!use.agents.includes(agent)) use.agents.push(agent);
      uses.set(key, use);
    }
  }
  return [...uses.values()];
}

export const nameOf = ({ endpoint, names: [typed = ""] }: ModelUse): string =>
  endpoint instanceof Refusal ? typed : endpoint.name;

/** One tiny call to each, all at once. `cause` is why it did not answer, and one that `isBusy` only has a rate limit. */
export function probeAll(config: Config, uses: ModelUse[], t: Messages, signal: AbortSignal) {
  const models = new Models(config);
  return Promise.all(
    uses.map(async (use) => {
      const fault = await models.probe(use.agents[0], use.names[0] ?? "", t, signal);
      return {
        ...use,
        cause: fault && config.secrets.mask(fault.cause),
        isBusy: fault?.kind === "transient" && /\b429\b/.test(fault.cause),
      };
    }),
  );
}
