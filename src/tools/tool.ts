import type { JSONSchema7 } from "@ai-sdk/provider";
import * as z from "zod";
import type { Config } from "../config/config.ts";
import type { ToolOffer } from "../models/conversation.ts";
import type { Access } from "./access.ts";
import type { Shell } from "./shell.ts";

/** How a run ended. It is never taken from what a model says of itself. */
export type Outcome = { status: "success"; result: string } | { status: "error" | "timeout" | "killed"; error: string };

export interface ToolResult {
  text: string;
  isError?: boolean;
  /** Ends the run at once. */
  ends?: Outcome;
}

export interface ToolContext {
  config: Config;
  access: Access;
  shell: Shell;
  fetch: typeof fetch;
  signal: AbortSignal;
}

export interface Tool extends ToolOffer {
  /** What the tool policy knows it by. A tool with no group goes only to the sessions that are given it by name. */
  group?: "fs" | "runtime" | "web";
  /** After a crash, a tool that only `reads` is run again. One that `acts` is not: its start is synced to disk first. */
  effect: "reads" | "acts";
  /** Slow preparation with no side effect. It comes before the recorded start, so that a crash in it costs nothing. */
  warmUp?(context: ToolContext): Promise<unknown>;
  isAvailable?(config: Config): boolean;
  /** Checks the arguments, and gives what to run or what is wrong with them. */
  prepare(input: Record<string, unknown>): { run(context: ToolContext): Promise<ToolResult> } | { problem: string };
}

/** The schema as a model sees it, less what costs tokens and tells it nothing. */
export function parametersOf(input: z.ZodType): JSONSchema7 {
  const schema = z.toJSONSchema(input, { io: "input", target: "draft-7" });
  const isNoise = (key: string, value: unknown) => key === "$schema" || value === Number.MAX_SAFE_INTEGER;
  return JSON.parse(JSON.stringify(schema, (key, value) => (isNoise(key, value) ? undefined : value)));
}

interface Definition<Input extends z.ZodObject> extends Omit<Tool, "parameters" | "prepare"> {
  input: Input;
  run(input: z.output<Input>, context: ToolContext): Promise<ToolResult>;
}

export function defineTool<Input extends z.ZodObject>({ input, run, ...tool }: Definition<Input>): Tool {
  return {
    ...tool,
    parameters: parametersOf(input),
    prepare(given) {
      // Models write null for an argument that they mean to leave out.
      const parsed = input.safeParse(Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null)));
      return parsed.success
        ? { run: (context) => run(parsed.data, context) }
        : { problem: z.prettifyError(parsed.error) };
    },
  };
}

export const failure = (text: string): ToolResult => ({ text, isError: true });
