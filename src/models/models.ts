// Gets an answer from the first model that will give one: tries, waits and fallbacks.
import { setTimeout as sleep } from "node:timers/promises";
import type { LanguageModelV3 } from "@ai-sdk/provider";
import { prompt } from "../assets.ts";
import type { Config } from "../config/config.ts";
import type { Thinking } from "../config/schema.ts";
import type { Agent } from "../config/team.ts";
import { allOf, type Messages, Refusal, type Text } from "../i18n/messages.ts";
import { APIS } from "./apis.ts";
import { noModel } from "./choice.ts";
import type { Answer, ModelRequest } from "./conversation.ts";
import { endpointOf } from "./endpoint.ts";
import type { Fault } from "./faults.ts";
import { type Meter, metered } from "./meter.ts";
import { SCRIPTED_MODEL, scriptedAnswer } from "./scripted.ts";
import { streamAnswer } from "./stream.ts";

const MORE_TRIES = 3;
const FIRST_BACKOFF_MS = 500;
const LONGEST_WAIT_MS = 60_000;

export interface Caller {
  agent: Agent;
  thinking: Thinking | undefined;
  signal: AbortSignal;
  meter: Meter;
  t: Messages;
  notice(text: string): Promise<void>;
}

interface Model {
  name: string;
  contextWindow: number | undefined;
  /** How much input fits beside the longest answer. */
  inputTokenLimit: number | undefined;
  hasPrice(): boolean;
  answer(request: ModelRequest, caller: Caller): Promise<Answer | Fault>;
}

export type Reply = Answer | { role: "none"; overflowed: boolean; error: string };

/** The models of one run. It stays with the one that last answered, and comes back to the others if that fails. */
export interface ModelChain {
  limits(): Pick<Model, "contextWindow" | "inputTokenLimit">;
  /** When `canShrink`, a context that is too long ends the call, so that the caller can compact it. */
  ask(request: ModelRequest, options: { canShrink: boolean }): Promise<Reply>;
  /** For one that holds a process. It is called when the turn is over. */
  close?(): Promise<void>;
}

export class Models {
  /** When each model that sent `Retry-After` may be called again. */
  private readonly restingUntil = new Map<string, number>();
  /** A reload brings a new environment, and perhaps another proxy with it. */
  private client: { env: Config["env"]; ready: Promise<typeof fetch> } | undefined;

  /** By name. A reload brings new agents, and so forgets these. */
  private readonly known = new WeakMap<Agent, Map<string, Model>>();

  constructor(private readonly config: Config) {}

  readonly fetch: typeof fetch = async (...request) => {
    const { env } = this.config;
    if (this.client?.env !== env)
      this.client = { env, ready: import("./http.ts").then((http) => http.createFetch(env)) };
    return (await this.client.ready)(...request);
  };

  /** The models that can be called, and why each other one cannot. Refuses when none can. */
  async resolve(agent: Agent, names: string[]): Promise<{ usable: Model[]; unusable: Text[] }> {
    if (names.length === 0) throw noModel(this.config);
    const usable: Model[] = [];
    const unusable: Text[] = [];
    for (const name of names) {
      try {
        usable.push(await this.modelOf(agent, name));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        unusable.push((t) => t.model.unusable(name, error.text(t)));
      }
    }
    if (usable.length === 0) throw new Refusal((t) => allOf(unusable, t).join("\n"));
    return { usable, unusable };
  }

  async chain(names: string[], caller: Caller): Promise<ModelChain> {
    const { t } = caller;
    const { usable, unusable } = await this.resolve(caller.agent, names);
    let models = usable;
    return {
      limits: () => ({ contextWindow: models[0]?.contextWindow, inputTokenLimit: models[0]?.inputTokenLimit }),
      ask: async (request, { canShrink }) => {
        const causes: string[] = [];
        for (const [index, model] of models.entries()) {
          const reply = await this.persist(model, request, caller);
          if ("role" in reply || (reply.kind === "overflow" && canShrink)) {
            models = [...models.slice(index), ...models.slice(0, index)];
            return "role" in reply ? reply : { role: "none", overflowed: true, error: reply.cause };
          }
          causes.push(`${model.name}: ${reply.cause}`);
          const next = models[index + 1];
          if (next) await caller.notice(t.model.fallingBack(model.name, reply.cause, next.name));
        }
        return {
          role: "none",
          overflowed: false,
          error: t.model.allFailed([...causes, ...allOf(unusable, t)]),
        };
      },
    };
  }

  /** One tiny call, with no second try. Gives why the model did not answer, if it did not. */
  async probe(agent: Agent, name: string, t: Messages, signal: AbortSignal): Promise<Fault | undefined> {
    const request = { system: "", messages: [{ role: "user", text: prompt("probe") } as const], tools: [] };
    const caller = {
      agent,
      thinking: undefined,
      signal,
      meter: { reserve: async () => undefined },
      t,
      notice: async () => {},
    };
    try {
      const reply = await (await this.modelOf(agent, name)).answer(request, caller);
      return "role" in reply ? undefined : reply;
    } catch (error) {
      if (error instanceof Refusal) return { kind: "lasting", cause: error.text(t) };
      throw error;
    }
  }

  private async modelOf(agent: Agent, name: string): Promise<Model> {
    const own = this.known.get(agent) ?? new Map<string, Model>();
    this.known.set(agent, own);
    const model = own.get(name) ?? (await this.newModel(agent, name));
    own.set(name, model);
    return model;
  }

  private async newModel(agent: Agent, name: string): Promise<Model> {
    if (name === SCRIPTED_MODEL) {
      const answer: Model["answer"] = (request, { signal }) => scriptedAnswer(request, signal);
      return { name, contextWindow: undefined, inputTokenLimit: undefined, hasPrice: () => true, answer };
    }
    const endpoint = await endpointOf(this.config, agent, name);
    const mask = (text: string) => this.config.secrets.mask(text);
    let connecting: Promise<LanguageModelV3> | undefined;
    return {
      name: endpoint.name,
      contextWindow: endpoint.contextWindow,
      inputTokenLimit: endpoint.contextWindow && endpoint.contextWindow - endpoint.maxOutputTokens,
      hasPrice: () => endpoint.costUsd({ input: 1, output: 1, cacheRead: 0, cacheWrite: 0 }) !== null,
      answer: async (request, caller) => {
        connecting ??= APIS[endpoint.api].connect(endpoint, this.fetch);
        const options = { ...caller, model: await connecting, mask };
        return metered(endpoint, request, caller, (limited) => streamAnswer(limited, request, options));
      },
    };
  }

  /** Asks one model until it answers or is not worth asking again. */
  private async persist(model: Model, request: ModelRequest, caller: Caller): Promise<Answer | Fault> {
    const { signal, t } = caller;
    const restMs = () => (this.restingUntil.get(model.name) ?? 0) - Date.now();
    for (let retries = 0; ; retries++) {
      while (restMs() > 0) {
        if (restMs() > LONGEST_WAIT_MS) return { kind: "lasting", cause: t.model.resting(Math.ceil(restMs() / 1000)) };
        await sleep(restMs(), undefined, { signal });
      }
      const reply = await model.answer(request, caller);
      if ("role" in reply) return reply;
      if (reply.kind === "forcing" && request.force)
        return this.persist(model, { ...request, force: undefined }, caller);
      if (reply.kind !== "passing") return reply;

      const { retryAfterMs } = reply;
      if (retryAfterMs !== undefined) this.restingUntil.set(model.name, Date.now() + Math.max(retryAfterMs, restMs()));
      if (retries === MORE_TRIES || restMs() > LONGEST_WAIT_MS) return reply;
      const waitMs = retryAfterMs ?? FIRST_BACKOFF_MS * 2 ** retries * (1 + Math.random() / 4);
      await caller.notice(t.model.retrying(model.name, reply.cause, waitMs / 1000));
      await sleep(waitMs, undefined, { signal });
    }
  }
}
