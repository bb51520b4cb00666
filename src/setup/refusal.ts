// Whether the planner's model is set but cannot work, as with a wrong key. Only then may the dashboard replace it.
import { isDeepStrictEqual } from "node:util";
import type { Config } from "../config/config.ts";
import type { Engine } from "../engine.ts";
import { asUserError, messagesIn } from "../i18n/messages.ts";
import { modelsFor } from "../models/choice.ts";
import { providerOf } from "../models/endpoint.ts";
import { type Meter, UNMETERED } from "../models/meter.ts";
import { Models } from "../models/models.ts";
import { ping } from "../models/probe.ts";
import type { ModelFailure } from "../projects/views/alerts.ts";
import { lackOfModel } from "./choose-model.ts";

const PING_TIMEOUT_MS = 10_000;
/** A refused call is free, and an account may be mended with no change here. */
const RECHECK_MS = 60_000;

export interface Refusal {
  provider: string;
  modelId: string;
  /** The variable of the process's own environment that holds the key. It outranks the home's `.env`. */
  exportedAs: string | undefined;
}

async function plannerModels(config: Config) {
  if (config.main.runtime || lackOfModel(config)) return [];
  return (await new Models(() => config).resolve(config.main, modelsFor(config, { agent: config.main }))).usable;
}

type Call = Parameters<Engine["sideCall"]>[1];

/**
 * Makes a tiny call, which is outside any budget unless `pay` puts it under one. A model that is only down, or that has
 * a fallback which works, is not refused. Nor is one that a cap leaves no room to ask.
 */
export async function refusalOf(
  config: Config,
  pay = ({ send }: Call) => send(UNMETERED),
): Promise<Refusal | undefined> {
  const models = await plannerModels(config);
  for (const model of models) {
    const signal = AbortSignal.timeout(PING_TIMEOUT_MS);
    const send = (meter: Meter) => ping(model, { t: messagesIn("en"), signal, meter });
    const reply = await pay({ model: model.name, signal, send }).catch((error) => {
      if (!signal.aborted) asUserError(error);
    });
    if (!reply || "role" in reply || reply.kind !== "unusable") return undefined;
  }
  const [first] = models;
  if (!first) return undefined;
  const [provider = "", ...rest] = first.name.split("/");
  const names = [...(providerOf(config, provider).builtIn?.keyVariables ?? []), ...Object.keys(process.env)];
  const exportedAs = names.find((name) => first.apiKey && process.env[name]?.trim() === first.apiKey);
  return { provider, modelId: rest.join("/"), exportedAs };
}

/** A stored failure may predate the key, or be another agent's, so this calls the model to confirm it. The failed work pays for the call. */
const refusalAfter = (engine: Engine, failure: ModelFailure) =>
  refusalOf(engine.config, (call) => engine.sideCall(failure, call));

/** Makes no call unless work has stopped for want of a model. */
export async function presentRefusal(engine: Engine): Promise<Refusal | undefined> {
  const failure = await engine.lastModelFailure();
  return failure && refusalAfter(engine, failure);
}

/** `presentRefusal`, for a page that polls: a model that answers is called once for each config and failure. */
export function refusalWatcher(engine: Engine) {
  let last:
    | { config: Config; failure: ModelFailure; expiresAt: number; refusal: Promise<Refusal | undefined> }
    | undefined;
  return async (): Promise<Refusal | undefined> => {
    const [failure, config] = [await engine.lastModelFailure(), engine.config];
    if (!failure) return undefined;
    if (last?.config !== config || !isDeepStrictEqual(last.failure, failure) || last.expiresAt < Date.now()) {
      const check = { config, failure, expiresAt: Date.now() + RECHECK_MS, refusal: refusalAfter(engine, failure) };
      last = check;
      if (!(await check.refusal)) check.expiresAt = Number.POSITIVE_INFINITY;
    }
    return last.refusal;
  };
}
