// Maps thinking levels to each provider's parameters. A model rejects a level that it lacks, so it gets the nearest.
import type { JSONObject } from "@ai-sdk/provider";
import { THINKING, type Thinking } from "../config/schema.ts";
import type { Endpoint } from "./endpoint.ts";

const THINKING_BUDGETS = { off: 0, minimal: 1024, low: 2048, medium: 8192, high: 16_384 };
/** For a model that is not in the catalogue. */
const COMMON_LEVELS: Thinking[] = ["off", "low", "medium", "high"];

/** Returns the level, else the next higher, else the highest. Returns `undefined` for a model that does not think. */
export function nearestLevel({ levels = COMMON_LEVELS }: Endpoint, level: Thinking | undefined): Thinking | undefined {
  return level && (levels.find((known) => THINKING.indexOf(known) >= THINKING.indexOf(level)) ?? levels.at(-1));
}

/** Such as 5.5, or 0 for another model. Relays spell Claude's ids in ways that the catalogue does not list. */
function claudeVersion(modelId: string): number {
  const [, major = 0, minor = 0] = /claude-[a-z]+-(\d)(?:[-.](\d)\b)?/.exec(modelId) ?? [];
  return Number(`${major}.${minor}`);
}

const isAdaptive = ({ modelId }: Endpoint) => claudeVersion(modelId) >= 4.6;

/** The tokens that a model may spend on thinking on top of its output limit. Most count them within it. */
export function thinkingBeyondLimit(endpoint: Endpoint, level: Thinking | undefined): number {
  const isOnTop = endpoint.dialect === "anthropic" ? !isAdaptive(endpoint) : endpoint.dialect === "bailian";
  return isOnTop ? THINKING_BUDGETS[nearestLevel(endpoint, level) ?? "off"] : 0;
}

// The functions below take a level that the model has, or none for the provider's default.

export function anthropicThinking(endpoint: Endpoint, level: Thinking | undefined): JSONObject {
  const version = claudeVersion(endpoint.modelId);
  // Before Claude 5, a model thinks only when it is asked to.
  if (!level && version < 5) return {};
  const alwaysThinks = !endpoint.levels && version > 5 && !endpoint.modelId.includes("haiku");
  if (level === "off" && !alwaysThinks) return { thinking: { type: "disabled" } };
  if (level && !isAdaptive(endpoint)) return { thinking: { type: "enabled", budgetTokens: THINKING_BUDGETS[level] } };
  // From 5.1 on, Claude ties its reasoning to all that came before it. After a compaction, or with other tools or
  // another system prompt, it refuses the whole request unless it may drop that reasoning.
  const blockBinding = version > 5 ? { prefixMismatchBehavior: "drop_block" } : undefined;
  const effort = level === "off" || level === "minimal" ? "low" : level;
  return { thinking: { type: "adaptive", display: "summarized", blockBinding }, effort };
}

export function googleThinking(endpoint: Endpoint, level: Thinking | undefined): JSONObject {
  const { modelId, levels, maxOutputTokens } = endpoint;
  if (levels?.length === 0 || !modelId.includes("gemini")) return {};
  if (!level) return { thinkingConfig: { includeThoughts: true } };
  if (!modelId.includes("gemini-2"))
    return { thinkingConfig: { includeThoughts: true, thinkingLevel: level === "off" ? "low" : level } };
  // The budget is part of the output limit, and Pro cannot do without one.
  const wanted = Math.min(THINKING_BUDGETS[level], Math.max(512, Math.floor(maxOutputTokens / 2)));
  const thinkingBudget = Math.max(wanted, modelId.includes("-pro") ? 128 : 0);
  return { thinkingConfig: { includeThoughts: thinkingBudget > 0, thinkingBudget } };
}

export const effortOf = (level: Thinking | undefined): string | undefined => (level === "off" ? "none" : level);

/** DeepSeek, Kimi and GLM: a switch for a model that can stop thinking, and an effort for one that has levels. */
export function switchedThinking({ levels, hasEffort }: Endpoint, level: Thinking | undefined): JSONObject {
  if (!level) return {};
  const canStop = levels?.includes("off") ?? true;
  const lowOrHigh = level === "minimal" || level === "low" ? "low" : "high";
  return {
    thinking: canStop ? { type: level === "off" ? "disabled" : "enabled" } : undefined,
    reasoningEffort: level !== "off" && (hasEffort || !levels) ? lowOrHigh : undefined,
  };
}

export const bailianThinking = (level: Thinking | undefined): JSONObject =>
  level ? { enableThinking: level !== "off", thinkingBudget: THINKING_BUDGETS[level] || undefined } : {};
