// What a person chooses for a piece of work, and a plan cannot: on the command line, or in a request to the API.

import type { Config } from "../config/config.ts";
import type { Language } from "../i18n/messages.ts";
import type { Caps } from "../sessions/setup/caps.ts";
import { type Grants, grantsIn } from "../sessions/setup/grants.ts";
import type { RunOptions } from "./launch.ts";

export const MAX_CONCURRENCY = 1000;

export interface RunFlags extends Omit<Grants, "allowNet"> {
  dir?: string;
  attach?: string[];
  model?: string;
  ask?: boolean;
  language?: Language;
  concurrency?: number;
  allowNet?: string[] | true;
  maxTokens?: number;
  maxCost?: number;
}

export const capsIn = ({ maxTokens, maxCost }: RunFlags): Caps => ({
  ...(maxTokens !== undefined && { maxTokens }),
  ...(maxCost !== undefined && { maxCostUsd: maxCost }),
});

/** Only the flags that were given, so that a project keeps what it remembers of the others. */
export function runOptionsOf({ home }: Config, flags: RunFlags, base = process.cwd()): RunOptions {
  const { dir, attach, model, ask, language, concurrency, allowNet, allowRead } = flags;
  return {
    ...capsIn(flags),
    ...(dir && { dir: home.expand(dir, base) }),
    ...(attach?.length && { attach: attach.map((file) => home.expand(file, base)) }),
    ...(model && { model }),
    ...(ask !== undefined && { mayAsk: ask }),
    ...(language && { language }),
    ...(concurrency && { concurrency }),
    ...grantsIn({
      ...flags,
      allowNet: allowNet === true ? ["*"] : allowNet,
      allowRead: allowRead?.map((typed) => home.expand(typed, base)),
    }),
  };
}
