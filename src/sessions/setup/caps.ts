// Which caps on spending hold in a scope.
import type { Config } from "../../config/config.ts";
import type { ScopeSettings } from "../store/scopes.ts";

export const DEFAULT_CAP = { costUsd: 25, unpricedTokens: 25_000_000 };

export interface Caps {
  /** 0 is no cap, whatever the config's default says. */
  maxTokens?: number | undefined;
  maxCostUsd?: number | undefined;
  /** What the spending is counted under, if not the scope's own id. */
  budgetId?: string | undefined;
}

/** The caps that hold in a scope. Work that it starts elsewhere takes these along, and so spends from the same budget. */
export function capsOf({ agents }: Config, { budgetId, ...scope }: ScopeSettings): Caps {
  const { maxTokens = agents.defaults.caps.maxTokens, maxCostUsd = agents.defaults.caps.maxCost } = scope;
  return { maxTokens, maxCostUsd, budgetId };
}

/** Either cap, or `off` for either, replaces the default. */
export const hasDefaultCap = ({ maxTokens, maxCostUsd }: Caps): boolean =>
  maxTokens === undefined && maxCostUsd === undefined;

/**
 * Whether a model with no known price has to be refused, which it has under a cost cap. The exception is an MCP client's
 * token cap: Muster itself has added the default cost cap to it, and the token cap bounds such a model.
 */
export const needsPrices = ({ maxTokens, maxCostUsd }: Caps, { isFromMcp }: ScopeSettings): boolean =>
  Boolean(maxCostUsd) && !(isFromMcp && maxTokens && maxCostUsd === DEFAULT_CAP.costUsd);
