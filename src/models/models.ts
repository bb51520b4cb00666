// Gets an answer from the first model that will give one: tries, waits and fallbacks.
import { setTimeout as sleep } from "node:timers/promises";
import { prompt } from "../assets.ts";
import type { Config } from "../config/config.ts";
import type { Agent } from "../config/team.ts";
import { allOf, type Messages, Refusal, type Text } from "../i18n/messages.ts";
import { noModel } from "./choice.ts";
import type { Answer, ModelRequest } from "./conversation.ts";
import type { Fault } from "./faults.ts";
import { type CallContext, type Model, openModel } from "./model.ts";

const MORE_TRIES = 3;
const FIRST_BACKOFF_MS = 500;
const LONGEST_WAIT_MS = 60_000;

export interface Caller extends CallContext {
  agent: Agent;
  notice(text: string): Promise<void>;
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
          if (next) await caller.notice(t.outage.fallingBack(model.name, reply.cause, next.name));
        }
        return {
          role: "none",
          overflowed: false,
          error: t.outage.allFailed([...causes, ...allOf(unusable, t)]),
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
      if (error instanceof Refusal) return { kind: "unusable", cause: error.text(t) };
      throw error;
    }
  }

  private async modelOf(agent: Agent, name: string): Promise<Model> {
    const own = this.known.get(agent) ?? new Map<string, Model>();
    this.known.set(agent, own);
    const model = own.get(name) ?? (await openModel(this.config, agent, name, this.fetch));
    own.set(name, model);
    return model;
  }

  /** Asks one model until it answers or is not worth asking again. */
  private async persist(model: Model, request: ModelRequest, caller: Caller): Promise<Answer | Fault> {
    const { signal, t } = caller;
    const restMs = () => (this.restingUntil.get(model.name) ?? 0) - Date.now();
    for (let retries = 0; ; retries++) {
      while (restMs() > 0) {
        if (restMs() > LONGEST_WAIT_MS)
          return { kind: "unusable", cause: t.outage.resting(Math.ceil(restMs() / 1000)) };
        await sleep(restMs(), undefined, { signal });
      }
      const reply = await model.answer(request, caller);
      if ("role" in reply) return reply;
      if (reply.kind !== "transient" && reply.kind !== "unreachable") return reply;

      const { retryAfterMs } = reply;
      if (retryAfterMs !== undefined) this.restingUntil.set(model.name, Date.now() + Math.max(retryAfterMs, restMs()));
      if (retries === MORE_TRIES || restMs() > LONGEST_WAIT_MS) return reply;
      const waitMs = retryAfterMs ?? FIRST_BACKOFF_MS * 2 ** retries * (1 + Math.random() / 4);
      await caller.notice(t.outage.retrying(model.name, reply.cause, waitMs / 1000));
      await sleep(waitMs, undefined, { signal });
    }
  }
}
