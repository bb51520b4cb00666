// What an evaluation is to compare, settled from the user's choices before anything runs.
import type { Config } from "../config/config.ts";
import { UserError } from "../i18n/messages.ts";
import { modelsFor, noModel } from "../models/choice.ts";
import { Models } from "../models/models.ts";
import { capsIn } from "../projects/options.ts";
import { type Caps, hasDefaultCap } from "../sessions/setup/caps.ts";
import { ARMS, type Arm } from "./arms.ts";
import { type Job, type Suite, selectJobs } from "./suite.ts";

/** For each trial. The tokens also stop a model that is free, or has no known price. */
const DEFAULT_CAPS = { maxTokens: 2_000_000, maxCostUsd: 1 };

export interface Choices {
  arms: Arm[];
  models: string[];
  repeat: number;
  only: string[];
  maxTokens?: number;
  maxCost?: number;
}

export interface Design {
  suite: string;
  jobs: Job[];
  arms: Arm[];
  models: string[];
  /** The models with no known price, which only a cap in tokens can stop. */
  unpriced: string[];
  repeat: number;
  /** For each trial. */
  caps: Caps;
}

/** Refuses a model that cannot be called, or cannot be held to the cap. */
export async function designOf(config: Config, suite: Suite, choices: Choices): Promise<Design> {
  const jobs = selectJobs(suite, choices.only);
  const names = choices.models.length > 0 ? choices.models : modelsFor(config, { agent: config.main }).slice(0, 1);
  if (names.length === 0) throw noModel(config);
  const catalog = new Models(() => config);
  const models = await Promise.all(names.map((name) => catalog.open(config.main, name)));
  const unpriced = models.filter((model) => !model.hasPrice()).map(({ name }) => name);
  const given = capsIn(choices);
  if (given.maxCostUsd && unpriced.length > 0) throw new UserError((t) => t.caps.noPrice(unpriced.join(", ")));
  const defaults = unpriced.length === models.length ? { maxTokens: DEFAULT_CAPS.maxTokens } : DEFAULT_CAPS;
  return {
    suite: suite.name,
    jobs,
    arms: ARMS.filter((arm) => choices.arms.length === 0 || choices.arms.includes(arm)),
    models: [...new Set(models.map(({ name }) => name))],
    unpriced,
    repeat: choices.repeat,
    caps: hasDefaultCap(given) ? defaults : given,
  };
}

export const capsFor = ({ caps, unpriced }: Design, model: string): Caps =>
  unpriced.includes(model) ? { maxTokens: caps.maxTokens } : caps;
