// Asks models in order until one answers, with retries, fallback and waiting for outages.
import { setTimeout as sleep } from "node:timers/promises";
import { sleptSince } from "../awake-time.ts";
import type { Answer, ModelRequest } from "./conversation.ts";
import type { Fault } from "./faults.ts";
import type { CallContext, Model } from "./model.ts";
import { backoffMs, MAX_BACKOFF_MS, type Outages } from "./outages.ts";
import { ping } from "./probe.ts";
import type { Usage } from "./usage.ts";

/** A fallback loses the provider's cache and may be a weaker model, so a brief fault is waited out first. */
const RETRIES_BEFORE_FALLBACK = 3;
const [MIN_POLL_MS, MAX_POLL_MS] = [100, 1000];

export type Reply = Answer | { role: "none"; overflowed: boolean; error: string };

/** The models of one run. */
export interface ModelChain {
  limits(): Pick<Model, "contextWindow" | "inputTokenLimit">;
  /** With `canShrink`, a context overflow returns at once, so that the caller can compact. */
  ask(request: ModelRequest, options: { canShrink: boolean }): Promise<Reply>;
}

/** No model is available, and the request is not the cause. The message has each model's error. */
export class ModelsUnavailable extends Error {
  constructor(
    /** `outage`: the models have been down for too long. `unusable`: a key, a quota or a model name needs fixing. */
    readonly reason: "outage" | "unusable",
    message: string,
  ) {
    super(message);
  }
}

/** The models that a run is waiting for, as shown to users. Times are ISO 8601. */
export interface ProviderWait {
  models: { model: string; cause: string }[];
  since: string;
  nextTryAt: string;
}

/** One model call on its run's clock. */
export interface TimedCall {
  onProgress(): void;
  /** `isRefunded`: the provider has failed, so the run gets the call's time back. */
  end(isRefunded: boolean): Promise<void>;
}

/** The run that a chain works for. */
export interface Caller extends CallContext {
  deadline: {
    stoppedWhile<Result>(wait: () => Promise<Result>): Promise<Result>;
    startCall(kind: "model" | "agent"): TimedCall;
  };
  notice(text: string): Promise<void>;
  showWait(wait: ProviderWait | undefined): Promise<void>;
  /** Records the usage of a billed call whose answer is not stored. Other usage is recorded with its answer. */
  recordUsage(model: string, usage: Usage): Promise<void>;
}

export interface ChainSettings {
  models: Model[];
  /** Why each model that is missing from `models` cannot be called. */
  misconfigured: string[];
  outageMs: number;
  contextTokens: number;
}

/** One model's failures on one request. The backoff is per request, since the request itself may be the cause. */
interface Failure {
  fault: Fault;
  count: number;
  nextTryAt: number;
}

/** The state of one request across its tries. The latest failure is last. */
interface RequestState {
  request: ModelRequest;
  /** The start of the time that has been lost. A model's answer is lost whole, while an outside agent's work is kept. */
  lostSince: number;
  /** When a model first failed or was found to be down. The time that a call ran before failing does not count. */
  waitingSince?: number | undefined;
  failures: Map<Model, Failure>;
}

type Choice = { model: Model; isProbe: boolean };
type Down = { model: Model; cause: string; nextTryAt: number };

/** The request that has failed least gets the probe. Otherwise one that always fails could keep all others waiting. */
const probeDelayMs = (own: Failure | undefined) => 2 * MIN_POLL_MS * Math.min(own?.count ?? 0, 5);

const earliest = (down: Down[]) => down.reduce((a, b) => (b.nextTryAt < a.nextTryAt ? b : a));

export class FallbackChain implements ModelChain {
  /** A run stays with the model that last answered, and comes back to the others if that one fails. */
  private models: Model[];
  private shownWait: ProviderWait | undefined;

  constructor(
    private readonly settings: ChainSettings,
    private readonly outages: Outages,
    private readonly caller: Caller,
  ) {
    this.models = settings.models;
  }

  limits() {
    const { contextWindow, inputTokenLimit = Number.POSITIVE_INFINITY, isAgent } = this.models[0] ?? {};
    // An outside agent keeps its own context.
    if (isAgent) return { contextWindow: undefined, inputTokenLimit: undefined };
    return { contextWindow, inputTokenLimit: Math.min(inputTokenLimit, this.settings.contextTokens) };
  }

  /** Throws `ModelsUnavailable` if it is not the request's fault that no model answers. */
  async ask(request: ModelRequest, { canShrink }: { canShrink: boolean }): Promise<Reply> {
    const state: RequestState = { request, lostSince: Date.now(), failures: new Map() };
    const { failures } = state;
    const isRetryable = (model: Model) => (failures.get(model)?.fault.kind ?? "transient") === "transient";
    try {
      while (this.models.some(isRetryable)) {
        const choice = await this.waitForModel(this.models.filter(isRetryable), state);
        await this.noticeFallback(choice.model, state);
        const reply = await this.call(choice, state);
        if ("role" in reply || (reply.kind === "overflow" && canShrink)) {
          const index = this.models.indexOf(choice.model);
          this.models = [...this.models.slice(index), ...this.models.slice(0, index)];
          return "role" in reply ? reply : { role: "none", overflowed: true, error: reply.cause };
        }
        const count = (failures.get(choice.model)?.count ?? 0) + 1;
        if (reply.kind === "transient") state.waitingSince ??= Date.now();
        failures.delete(choice.model);
        failures.set(choice.model, { fault: reply, count, nextTryAt: Date.now() + backoffMs(count) });
      }
    } finally {
      if (!this.caller.signal.aborted) await this.show(undefined);
    }
    const error = this.caller.t.outage.allFailed(this.causesIn(state));
    if ([...failures.values()].some(({ fault }) => fault.kind === "unusable"))
      throw new ModelsUnavailable("unusable", error);
    return { role: "none", overflowed: false, error };
  }

  /** Returns the model to call now, or else those to wait for. `isPatient`: retry a brief fault before falling back. */
  private async choose(candidates: Model[], { failures }: RequestState, isPatient: boolean): Promise<Choice | Down[]> {
    const down: Down[] = [];
    for (const model of candidates) {
      const [own, outage, now] = [failures.get(model), await this.outages.of(model), Date.now()];
      const nextTryAt = Math.max(own?.nextTryAt ?? 0, outage ? outage.nextTryAt + probeDelayMs(own) : 0);
      if (nextTryAt <= now && !outage) return { model, isProbe: false };
      if (nextTryAt <= now && !outage?.isBeingProbed && (await this.outages.claimProbe(model)))
        return { model, isProbe: true };
      down.push({ model, cause: outage?.cause ?? own?.fault.cause ?? "", nextTryAt });
      const failedTimes = Math.max(own?.count ?? 0, outage?.failures ?? 0);
      if (isPatient && failedTimes <= RETRIES_BEFORE_FALLBACK && nextTryAt - now <= MAX_BACKOFF_MS) break;
    }
    return down;
  }

  private async waitForModel(candidates: Model[], state: RequestState): Promise<Choice> {
    const { deadline, signal, notice, t } = this.caller;
    const waitedMs = () => {
      const { waitingSince = Date.now() } = state;
      return Date.now() - waitingSince - sleptSince(waitingSince);
    };
    const isTooLong = () => waitedMs() >= this.settings.outageMs;
    const giveUp = (down: Down[]) =>
      new ModelsUnavailable("outage", t.outage.tooLong(waitedMs(), this.causesIn(state, down)));

    // A stall outlasts any backoff, so with two stalling models the wait below and its deadline would never be reached.
    const failed = candidates.flatMap((model): Down[] => {
      const own = state.failures.get(model);
      return own ? [{ model, cause: own.fault.cause, nextTryAt: Date.now() }] : [];
    });
    if (failed.length === candidates.length && isTooLong()) throw giveUp(failed);
    const first = await this.choose(candidates, state, true);
    if (!Array.isArray(first)) return failed.length > 0 ? this.showDown(failed, state).then(() => first) : first;

    state.waitingSince ??= Date.now();
    return deadline.stoppedWhile(async () => {
      let next: Choice | Down[] = first;
      while (Array.isArray(next) && !isTooLong()) {
        const { model, cause, nextTryAt } = earliest(next);
        await this.showDown(next, state);
        if (next === first) await notice(t.outage.retrying(model.name, cause, nextTryAt - Date.now()));
        await sleep(Math.min(MAX_POLL_MS, Math.max(MIN_POLL_MS, nextTryAt - Date.now())), undefined, { signal });
        next = await this.choose(candidates, state, true);
      }
      const last = Array.isArray(next) ? await this.choose(candidates, state, false) : next;
      if (Array.isArray(last)) throw giveUp(last);
      return last;
    });
  }

  /** Makes one call, and records the model's health for all other runs. */
  private async call({ model, isProbe }: Choice, state: RequestState): Promise<Answer | Fault> {
    const { outages, caller } = this;
    const timed = caller.deadline.startCall(model.isAgent ? "agent" : "model");
    let recordingProgress: Promise<unknown> | undefined;
    const onProgress = () => {
      timed.onProgress();
      if (model.isAgent) Object.assign(state, { lostSince: Date.now(), waitingSince: undefined });
      if (recordingProgress) return;
      // Releases the probe at the first progress, so that other runs do not wait minutes for the full answer.
      const release = isProbe && outages.releaseProbe(model);
      recordingProgress = Promise.all([outages.recordReached(model), release, this.show(undefined)]);
      // It is awaited below, unless the call throws.
      recordingProgress.catch(() => {});
    };
    const reply = await model
      .answer(state.request, { ...caller, onProgress })
      .then((given) => this.checkRejection(model, given))
      .then((given) => this.classify(model, given))
      .catch(async (error) => {
        await Promise.allSettled([timed.end(false), isProbe && outages.releaseProbe(model)]);
        throw error;
      });
    const fault = "kind" in reply ? reply : undefined;
    await Promise.all([timed.end(fault?.kind === "transient"), recordingProgress]);
    if (fault?.usage) await caller.recordUsage(model.name, fault.usage);
    if (fault?.kind === "transient") await outages.recordFailure(model, fault, isProbe);
    else if (isProbe) await outages.recordAnswer(model);
    return reply;
  }

  /** Servers word a closed account in too many ways to list, so the request is blamed only if a minimal one works. */
  private async checkRejection(model: Model, reply: Answer | Fault): Promise<Answer | Fault> {
    if ("role" in reply || reply.kind !== "rejected" || reply.usage || model.baseUrl === "") return reply;
    const control = await ping(model, this.caller);
    if (control.usage) await this.caller.recordUsage(model.name, control.usage);
    if ("role" in control) return reply;
    const isOutage = control.kind === "transient" || control.kind === "unreachable";
    return isOutage ? { ...control, usage: undefined } : { ...reply, kind: "unusable" };
  }

  /** A connection failure is an outage if the address has ever worked, and otherwise a wrong address. */
  private async classify(model: Model, reply: Answer | Fault): Promise<Answer | Fault> {
    const isReached = "role" in reply || reply.kind !== "unreachable";
    if (isReached) await this.outages.recordReached(model);
    if ("role" in reply) return reply;
    // A cause is quoted inside sentences.
    const fault = { ...reply, cause: reply.cause.replace(/[.。]$/, "") };
    if (isReached) return fault;
    if (await this.outages.wasEverReached(model)) return { ...fault, kind: "transient" };
    return { kind: "unusable", cause: this.caller.t.outage.neverReached(fault.cause) };
  }

  private causesIn({ failures }: RequestState, down: Down[] = []): string[] {
    const causes = this.models.map((model) => {
      const cause = down.find((one) => one.model === model)?.cause ?? failures.get(model)?.fault.cause;
      return `${model.name}: ${cause}`;
    });
    return [...causes, ...this.settings.misconfigured];
  }

  private async noticeFallback(next: Model, { failures }: RequestState): Promise<void> {
    const [model, failure] = [...failures].at(-1) ?? [];
    if (model && failure && !failures.has(next))
      await this.caller.notice(this.caller.t.outage.fallingBack(model.name, failure.fault.cause, next.name));
  }

  private showDown(down: Down[], { lostSince }: RequestState): Promise<void> {
    return this.show({
      models: down.map(({ model, cause }) => ({ model: model.name, cause })),
      since: new Date(lostSince).toISOString(),
      nextTryAt: new Date(earliest(down).nextTryAt).toISOString(),
    });
  }

  private async show(wait: ProviderWait | undefined): Promise<void> {
    if (JSON.stringify(wait) === JSON.stringify(this.shownWait)) return;
    this.shownWait = wait;
    await this.caller.showWait(wait);
  }
}
