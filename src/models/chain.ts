// Gets an answer from the first model that will give one. It retries, falls back, and waits out an outage.
import { setTimeout as sleep } from "node:timers/promises";
import { sleptSince } from "../awake-time.ts";
import type { Answer, ModelRequest } from "./conversation.ts";
import type { Fault } from "./faults.ts";
import type { CallContext, Model } from "./model.ts";
import { backoffMs, MAX_BACKOFF_MS, type Outages } from "./outages.ts";
import type { Usage } from "./usage.ts";

/** A fallback loses the provider's cache and may be a weaker model, so a brief fault is waited out first. */
const RETRIES_BEFORE_FALLBACK = 3;
const [MIN_POLL_MS, MAX_POLL_MS] = [100, 1000];

export type Reply = Answer | { role: "none"; overflowed: boolean; error: string };

/** The models of one run. */
export interface ModelChain {
  limits(): Pick<Model, "contextWindow" | "inputTokenLimit">;
  /** When `canShrink`, a context that is too long ends the call, so that the caller can compact it. */
  ask(request: ModelRequest, options: { canShrink: boolean }): Promise<Reply>;
}

/** No model can be had, through no fault of the request. The message has each model's cause. */
export class ModelsUnavailable extends Error {
  constructor(
    /** `outage`: they have been down for too long. `unusable`: a key, a quota or a name has to be mended. */
    readonly reason: "outage" | "unusable",
    message: string,
  ) {
    super(message);
  }
}

/** Who is down, as people and programs are told. The times are ISO 8601. */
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
  clock: {
    stoppedWhile<Result>(wait: () => Promise<Result>): Promise<Result>;
    startCall(canStall: boolean): TimedCall;
  };
  notice(text: string): Promise<void>;
  showWait(wait: ProviderWait | undefined): Promise<void>;
  /** Books what a failed call was billed. An answer's usage is booked with the answer. */
  bookFailure(model: string, usage: Usage): Promise<void>;
}

export interface ChainSettings {
  models: Model[];
  /** Why each model that is missing from `models` cannot be called. */
  misconfigured: string[];
  outageMs: number;
  contextTokens: number;
}

/** How one model has failed one request. The backoff is the request's own, for a request that alone makes it fail. */
interface Failure {
  fault: Fault;
  count: number;
  since: number;
  nextTryAt: number;
}

type Failures = Map<Model, Failure>;
type Choice = { model: Model; isProbe: boolean };
type Down = { model: string; cause: string; since: number; nextTryAt: number };

/** The request that has failed least gets the probe. Otherwise one that always fails could keep all others waiting. */
const probeDelayMs = (own: Failure | undefined) => 2 * MIN_POLL_MS * Math.min(own?.count ?? 0, 5);

const causesOf = (failures: Failures) => [...failures].map(([{ name }, { fault }]) => `${name}: ${fault.cause}`);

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
    const failures: Failures = new Map();
    const isWorthAsking = (model: Model) => (failures.get(model)?.fault.kind ?? "transient") === "transient";
    try {
      while (this.models.some(isWorthAsking)) {
        const choice = await this.waitForModel(this.models.filter(isWorthAsking), failures);
        await this.tellFallback(choice.model, failures);
        const reply = await this.call(choice, request, failures);
        if (!("role" in reply || (reply.kind === "overflow" && canShrink))) continue;
        const index = this.models.indexOf(choice.model);
        this.models = [...this.models.slice(index), ...this.models.slice(0, index)];
        return "role" in reply ? reply : { role: "none", overflowed: true, error: reply.cause };
      }
    } finally {
      if (!this.caller.signal.aborted) await this.show(undefined);
    }
    const error = this.caller.t.outage.allFailed([...causesOf(failures), ...this.settings.misconfigured]);
    if ([...failures.values()].some(({ fault }) => fault.kind === "unusable"))
      throw new ModelsUnavailable("unusable", error);
    return { role: "none", overflowed: false, error };
  }

  /** Returns the model to call now, or else those that it is waiting for. */
  private async choose(candidates: Model[], failures: Failures, isPatient: boolean): Promise<Choice | Down[]> {
    const down: Down[] = [];
    for (const model of candidates) {
      const [own, outage, now] = [failures.get(model), await this.outages.of(model), Date.now()];
      const nextTryAt = Math.max(own?.nextTryAt ?? 0, outage ? outage.nextTryAt + probeDelayMs(own) : 0);
      if (nextTryAt <= now && !outage) return { model, isProbe: false };
      if (nextTryAt <= now && !outage?.isBeingProbed && (await this.outages.claimProbe(model)))
        return { model, isProbe: true };
      const since = Math.min(own ? own.since + sleptSince(own.since) : now, outage?.since ?? now);
      down.push({ model: model.name, cause: outage?.cause ?? own?.fault.cause ?? "", since, nextTryAt });
      const failedTimes = Math.max(own?.count ?? 0, outage?.failures ?? 0);
      if (isPatient && failedTimes <= RETRIES_BEFORE_FALLBACK && nextTryAt - now <= MAX_BACKOFF_MS) break;
    }
    return down;
  }

  private async waitForModel(candidates: Model[], failures: Failures): Promise<Choice> {
    const { clock, signal, t } = this.caller;
    const first = await this.choose(candidates, failures, true);
    if (!Array.isArray(first)) return first;
    return clock.stoppedWhile(async () => {
      for (let down = first; ; ) {
        const downMs = Date.now() - Math.max(...down.map(({ since }) => since));
        const isTooLong = downMs >= this.settings.outageMs;
        if (isTooLong && down.length === candidates.length) {
          const lasting: Failures = new Map([...failures].filter(([model]) => !candidates.includes(model)));
          const causes = [...down.map(({ model, cause }) => `${model}: ${cause}`), ...causesOf(lasting)];
          throw new ModelsUnavailable("outage", t.outage.tooLong(downMs, [...causes, ...this.settings.misconfigured]));
        }
        if (!isTooLong) {
          const nextTryAt = Math.min(...down.map((one) => one.nextTryAt));
          await this.showDown(down, nextTryAt, failures);
          await sleep(Math.min(MAX_POLL_MS, Math.max(MIN_POLL_MS, nextTryAt - Date.now())), undefined, { signal });
        }
        const next = await this.choose(candidates, failures, !isTooLong);
        if (!Array.isArray(next)) return next;
        down = next;
      }
    });
  }

  /** Makes one call, and records a failure both for this request and, if it is transient, for all others. */
  private async call({ model, isProbe }: Choice, request: ModelRequest, failures: Failures): Promise<Answer | Fault> {
    const { outages, caller } = this;
    const startedAt = Date.now();
    const timed = caller.clock.startCall(!model.isAgent);
    let heard: Promise<unknown> | undefined;
    const onProgress = () => {
      timed.onProgress();
      // Awaited below. An answer may take minutes, which the other runs need not wait for.
      heard ??= Promise.all([
        outages.recordReached(model),
        isProbe && outages.releaseProbe(model),
        this.show(undefined),
      ]);
      heard.catch(() => {});
    };
    let reply: Answer | Fault | undefined;
    try {
      reply = await this.judged(model, await model.answer(request, { ...caller, onProgress }));
    } finally {
      const isTransient = reply !== undefined && "kind" in reply && reply.kind === "transient";
      await timed.end(isTransient);
      if (isProbe && !heard && !isTransient) await outages.releaseProbe(model);
    }
    await heard;
    if ("role" in reply) return isProbe ? outages.recordSuccess(model).then(() => reply) : reply;

    const { count = 0, since = startedAt } = failures.get(model) ?? {};
    const failure = { fault: reply, count: count + 1, since, nextTryAt: Date.now() + backoffMs(count + 1) };
    failures.delete(model);
    failures.set(model, failure);
    if (reply.usage) await caller.bookFailure(model.name, reply.usage);
    if (reply.kind !== "transient") return reply;
    const nextTryAt = Math.max(failure.nextTryAt, await outages.recordFailure(model, reply, isProbe));
    await caller.notice(caller.t.outage.retrying(model.name, reply.cause, nextTryAt - Date.now()));
    return reply;
  }

  /** Decides what a failure to connect means: an outage at an address that has worked, and else a wrong address. */
  private async judged(model: Model, reply: Answer | Fault): Promise<Answer | Fault> {
    if ("role" in reply || reply.kind !== "unreachable") return this.outages.recordReached(model).then(() => reply);
    if (await this.outages.wasEverReached(model)) return { ...reply, kind: "transient" };
    return { kind: "unusable", cause: this.caller.t.outage.neverReached(reply.cause) };
  }

  private async tellFallback(next: Model, failures: Failures): Promise<void> {
    const [model, failure] = [...failures].at(-1) ?? [];
    if (model && failure && model !== next && !failures.has(next))
      await this.caller.notice(this.caller.t.outage.fallingBack(model.name, failure.fault.cause, next.name));
  }

  private showDown(down: Down[], nextTryAt: number, failures: Failures): Promise<void> {
    const since = Math.min(Date.now(), ...[...failures.values()].map((failure) => failure.since));
    return this.show({
      models: down.map(({ model, cause }) => ({ model, cause })),
      since: this.shownWait?.since ?? new Date(since).toISOString(),
      nextTryAt: new Date(nextTryAt).toISOString(),
    });
  }

  private async show(wait: ProviderWait | undefined): Promise<void> {
    if (JSON.stringify(wait) === JSON.stringify(this.shownWait)) return;
    this.shownWait = wait;
    await this.caller.showWait(wait);
  }
}
