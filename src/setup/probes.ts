// Which of the team's models answer.
import type { Config } from "../config/config.ts";
import type { Agent } from "../config/team.ts";
import { asUserError, UserError } from "../i18n/messages.ts";
import { modelsFor } from "../models/choice.ts";
import { type Endpoint, endpointOf } from "../models/endpoint.ts";
import type { Fault } from "../models/faults.ts";
import { Models } from "../models/models.ts";
import { type ProbeContext, testToolCalls } from "../models/probe.ts";

export interface ModelUse {
  /** The names in the config. One model may have several. */
  names: string[];
  agents: [Agent, ...Agent[]];
  /** The error, if the model cannot be called. */
  endpoint: Endpoint | UserError;
}

function endpointOrError(config: Config, agent: Agent, name: string): Endpoint | UserError {
  try {
    return endpointOf(config, agent, name);
  } catch (error) {
    return asUserError(error);
  }
}

/** Each model that an agent or its sub-agents would use, once for each key that it is called with. */
export async function modelsInUse(config: Config, alsoForMain: string[] = []): Promise<ModelUse[]> {
  const uses = new Map<string, ModelUse>();
  for (const agent of config.members.values()) {
    const names = agent.runtime
      ? []
      : [
          ...modelsFor(config, { agent }),
          ...modelsFor(config, { agent, requester: agent }),
          ...(agent.escalateTo ? [agent.escalateTo] : []),
        ];
    for (const name of new Set([...names, ...(agent.id === "main" ? alsoForMain : [])])) {
      const endpoint = endpointOrError(config, agent, name);
      const key = endpoint instanceof UserError ? name : `${endpoint.name} ${endpoint.apiKey}`;
      const use = uses.get(key) ?? { names: [], agents: [agent], endpoint };
      if (!use.names.includes(name)) use.names.push(name);
      if (!use.agents.includes(agent)) use.agents.push(agent);
      uses.set(key, use);
    }
  }
  return [...uses.values()];
}

export const nameOf = ({ endpoint, names: [typed = ""] }: ModelUse): string =>
  endpoint instanceof UserError ? typed : endpoint.name;

export interface ProbeResult {
  /** Set if the model did not answer. */
  cause: string | undefined;
  /** The model is only rate-limited. */
  isBusy: boolean;
  callsTools: boolean;
}

export async function tryModel(config: Config, agent: Agent, name: string, probe: ProbeContext): Promise<ProbeResult> {
  const proved = await new Models(() => config).open(agent, name).then(
    (model) => testToolCalls(model, probe),
    (error): Fault => ({ kind: "unusable", cause: asUserError(error).text(probe.t) }),
  );
  if (!("kind" in proved)) return { ...proved, cause: undefined, isBusy: false };
  const isBusy = proved.kind === "transient" && /\b429\b/.test(proved.cause);
  return { cause: config.secrets.mask(proved.cause), isBusy, callsTools: false };
}

export function probeAll(config: Config, uses: ModelUse[], context: ProbeContext) {
  const test = (use: ModelUse) => tryModel(config, use.agents[0], use.names[0] ?? "", context);
  return Promise.all(uses.map(async (use) => ({ ...use, ...(await test(use)) })));
}
