// A call's output limit: enough for thinking, raised after a truncated answer, and lowered if the server rejects it.
import type { Endpoint } from "../endpoint.ts";
import type { Fault } from "../faults.ts";
import { BYTES_PER_TOKEN } from "../usage.ts";
import type { RefusedRequest } from "./errors.ts";

/** The ceiling for a model whose maximum is unknown. */
const HIGHEST_LIMIT = 128_000;
/** With less room than this, it is the input that has to shrink. */
const LOWEST_LIMIT = 1024;
/** Nearly every server accepts this. */
const SAFE_LIMIT = 8192;

/** A model's limits. Only `room` applies to a single request. */
export interface Limits {
  contextWindow: number | undefined;
  maxTokens: number | undefined;
  room?: number | undefined;
}

/** Some servers refuse a request whose input and output limit together exceed the window. */
export function outputLimit(endpoint: Endpoint, limits: Limits, truncations = 0): number {
  const { contextWindow = Infinity, maxTokens = HIGHEST_LIMIT, room = Infinity } = limits;
  const usual = Math.min(endpoint.maxOutputTokens, contextWindow / (endpoint.configured.maxTokens ? 2 : 4));
  return Math.ceil(Math.min(usual * 2 ** truncations, maxTokens, contextWindow / 2, room));
}

const NAMES_LIMIT =
  /max_?(new_|output_|completion_)?(output)?tokens|(output|completion) tokens|in the (completion|output)/i;
const WINDOW =
  /(?:context (?:length|window|size|limit)(?: is| of|:)?(?: only)? \(?|\+ \d+ > |max_model_len=|max_total_tokens=|must be <= )(\d+)(?!\d| \+)/i;
const INPUT = /(\d+) (?:input tokens|in the messages|tokens from the input|`inputs` tokens)|(\d+) \+ \d+ >/;

const numberAt = (pattern: RegExp, text: string) => Number(pattern.exec(text)?.slice(1).find(Boolean) ?? Number.NaN);

/** Extracts limits from an error message. `sent` is the output limit that was rejected. */
function limitsIn(message: string, kind: Fault["kind"], sent: number): Partial<Limits> {
  const affordable = numberAt(/can only afford (\d+)/, message); // OpenRouter
  if (affordable >= 0) return { room: affordable };
  const [, allowed, requested] = /limit:? (\d+), requested:? (\d+)/i.exec(message) ?? []; // tokens for a minute
  if (kind === "overflow" && allowed) return { room: sent - (Number(requested) - Number(allowed)) };
  if (!["overflow", "rejected"].includes(kind) || !NAMES_LIMIT.test(message)) return {};

  const contextWindow = numberAt(WINDOW, message);
  if (contextWindow > 0) {
    const input = /at least/.test(message) ? Number.NaN : numberAt(INPUT, message);
    return { contextWindow, room: input > 0 ? contextWindow - input : undefined };
  }
  if (!/large|high|exceed|greater|less|most|maximum|range|between|[<>≤]|范围|超过/i.test(message)) return {};
  // Long runs of digits belong to a model's name or a request's id.
  const below = (message.match(/(?<![\w.-])\d{4,6}(?![\w-])/g) ?? []).map(Number).filter((number) => number < sent);
  if (kind === "overflow" && !/max_?\w*tokens/i.test(message)) return {};
  if (below.length === 0) return { [kind === "overflow" ? "room" : "maxTokens"]: Math.floor(sent / 2) };
  // Google states an exclusive upper bound.
  const highest = Math.max(...below) - (/exclusive/.test(message) ? 1 : 0);
  return kind === "overflow" ? { room: highest } : { maxTokens: highest };
}

/** Returns the limits that the rejection reveals. They never increase. */
export function correctedLimits(limits: Limits, kind: Fault["kind"], refused: RefusedRequest): Limits {
  const { error, body, outputLimit: sent } = refused;
  const stated = limitsIn(error.message.replace(/(?<=\d),(?=\d{3}\b)/g, ""), kind, sent);
  // An overflow with no figures may be caused by the output limit, if that exceeds the whole input.
  if (kind === "overflow" && !/\d{4}|\d,\d{3}/.test(error.message) && sent > body.length / BYTES_PER_TOKEN)
    stated.maxTokens = SAFE_LIMIT;
  const lower = (key: keyof Limits) => {
    const value = stated[key];
    return value === undefined || value < LOWEST_LIMIT ? limits[key] : Math.min(value, limits[key] ?? value);
  };
  // No lower limit helps an input that leaves no room.
  if (stated.room !== undefined && stated.room < LOWEST_LIMIT) return { ...limits, room: undefined };
  return { contextWindow: lower("contextWindow"), maxTokens: lower("maxTokens"), room: lower("room") };
}
