// Each provider's own words for a thinking level.
import type { JSONObject } from "@ai-sdk/provider";
import type { Thinking } from "../config/schema.ts";
import type { Endpoint } from "./endpoint.ts";

export const THINKING_BUDGETS = { off: 0, minimal: 1024, low: 2048, medium: 8192, high: 16_384 };

const isAdaptive = (modelId: string) => /claude-[a-z]+-(4-[6-9]|[5-9])\b/.test(modelId);

/** The tokens that a model may spend on thinking on top of its output limit. Most count them within it. */
export function thinkingBeyondLimit({ api, providerId, modelId }: Endpoint, level: Thinking = "off"): number {
  const isOnTop = api === "anthropic-messages" ? !isAdaptive(modelId) : providerId === "bailian";
  return isOnTop ? THINKING_BUDGETS[level] : 0;
}

export function anthropicThinking({ modelId }: Endpoint, level: Thinking): JSONObject {
  if (level === "off") return { thinking: { type: "disabled" } };
  if (isAdaptive(modelId)) return { thinking: { type: "adaptive" }, effort: level === "minimal" ? "low" : level };
  return { thinking: { type: "enabled", budgetTokens: THINKING_BUDGETS[level] } };
}

export function googleThinking({ modelId }: Endpoint, level: Thinking): JSONObject {
  // The Pro models cannot stop thinking, and get their lowest setting instead.
  const isPro = modelId.includes("-pro");
  if (/gemini-2/.test(modelId)) {
    return { thinkingConfig: { thinkingBudget: Math.max(THINKING_BUDGETS[level], isPro ? 128 : 0) } };
  }
  const lowest = isPro ? "low" : "minimal";
  return { thinkingConfig: { thinkingLevel: level === "off" || level === "minimal" ? lowest : level } };
}

export const openAiThinking = (level: Thinking): JSONObject => ({ reasoningEffort: level === "off" ? "none" : level });

export function compatibleThinking({ providerId }: Endpoint, level: Thinking): JSONObject {
  const isOn = level !== "off";
  switch (providerId) {
    case "deepseek":
    case "moonshot":
    case "zai":
      return { thinking: { type: isOn ? "enabled" : "disabled" } };
    case "bailian":
      return isOn ? { enable_thinking: true, thinking_budget: THINKING_BUDGETS[level] } : { enable_thinking: false };
    case "openrouter":
      return { reasoning: { effort: isOn ? level : "none" } };
    default:
      return openAiThinking(level);
  }
}
