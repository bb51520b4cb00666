// What a module may see of a turn without changing it.
import type { ModelChain } from "../../models/chain.ts";
import type { Tool } from "../../tools/tool.ts";
import type { TurnInput, TurnResult } from "./runner.ts";

export interface TurnObserver {
  /** These two return the wrapper to use instead. `modelName` is the one that is asked first. */
  chain(chain: ModelChain, modelName: string): ModelChain;
  tool(tool: Tool): Tool;
  /** An outside agent has used a tool of its own. */
  ownCall(call: { id: string; name: string; startedAt: number; isError: boolean }): void;
}

export type ObserveTurn = (
  input: TurnInput,
  run: (observer: TurnObserver) => Promise<TurnResult>,
) => Promise<TurnResult>;

export const UNOBSERVED: TurnObserver = { chain: (chain) => chain, tool: (tool) => tool, ownCall() {} };
