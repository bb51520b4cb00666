// Each provider's own words for a thinking level. A model refuses a level that it lacks, so it gets the nearest that it has.
import type { JSONObject } from "@ai-sdk/provider";
import type { Thinking } from "../config/schema.ts";
import type { Endpoint } from "./endpoint.ts";

const THINKING_BUDGETS = { off: 0, minimal: 1024, low: 2048, medium: 8192, high: 16_384 };

const isAdaptive = (modelId: string) => /claude-[a-z]+-(4-[6-9]|[5-9])\b/.test(modelId);

/** The tokens that a model may spend on thinking on top of its output limit. Most count them within it. */
export function thinkingBeyondLimit({ api, providerId, modelId }: Endpoint, level: Thinking = "off"): number {
  const isOnTop = api === "anthropic-messages" ? !isAdaptive(modelId) : providerId === "bailian";
  return isOnTop ? THINKING_BUDGETS[level] : 0;
}

const atLeastLow = (level: Thinking) => (level === "off" || level === "minimal" ? "low" : level);
const lowOrHigh = (level: Thinking) => (atLeastLow(level) === "low" ? "low" : "high");
const switched = (level: Thinking) => ({ thinking: { type: level === "off" ? "disabled" : "enabled" } });

/**
 * From 5.1 on, Claude ties its reasoning to all that came before it. After a compaction, or with other tools or another
 * system prompt, it refuses the whole request unless it may drop that reasoning.
 */
const bindingOf = (modelId: string) =>
  /claude-[a-z]+-(5-[1-9]|[6-9])\b/.test(modelId) && { blockBinding: { prefixMismatchBehavior: "drop_block" } };

export function anthropicThinking({ modelId }: Endpoint, level: Thinking | undefined): JSONObject {
  const binding = bindingOf(modelId);
  if (!level) return binding ? { thinking: binding } : {};
  if (level === "off" && (!binding || modelId.includes("haiku"))) return switched(level);
  if (isAdaptive(modelId)) return { thinking: { type: "adaptive", ...binding }, effort: atLeastLow(level) };
  return { thinking: { type: "enabled", budgetTokens: THINKING_BUDGETS[level] } };
}

export function googleThinking({ modelId }: Endpoint, level: Thinking): JSONObject {
  if (/gemini-2/.test(modelId)) {
    return {
      thinkingConfig: { thinkingBudget: Math.max(THINKING_BUDGETS[level], modelId.includes("-pro") ? 128 : 0) },
    };
  }
  const isMinimal = (level === "off" || level === "minimal") && /gemini-3(\.[1-6])?-flash/.test(modelId);
  const nearest = modelId.includes("gemini-3-pro") ? lowOrHigh(level) : atLeastLow(level);
  return { thinkingConfig: { thinkingLevel: isMinimal ? "minimal" : nearest } };
}

/** Only GPT-5 itself has `minimal`, and it has no `none`. */
export function openAiThinking(level: Thinking, modelId: string): JSONObject {
  if (level !== "off" && level !== "minimal") return { reasoningEffort: level };
  if (/^gpt-5(-mini|-nano)?(-[\d-]+)?$/.test(modelId)) return { reasoningEffort: "minimal" };
  return { reasoningEffort: level === "off" && !/^o\d|-codex/.test(modelId) ? "none" : "low" };
}

export function compatibleThinking({ providerId, modelId }: Endpoint, level: Thinking): JSONObject {
  const isOn = level !== "off";
  const effort = { reasoningEffort: lowOrHigh(level) };
  switch (providerId) {
    case "deepseek":
      return { ...switched(level), ...(isOn && effort) };
    case "moonshot":
      if (/^kimi-k[3-9]/.test(modelId)) return effort;
      return /^kimi-k2\.[7-9]/.test(modelId) ? {} : switched(level);
    case "zai":
      return /^glm-(5\.[3-9]|[6-9])/.test(modelId) ? effort : switched(level);
    case "bailian":
      return isOn ? { enable_thinking: true, thinking_budget: THINKING_BUDGETS[level] } : { enable_thinking: false };
    case "openrouter":
      return { reasoning: { effort: isOn ? level : "none" } };
    default:
      return openAiThinking(level, modelId);
  }
}
