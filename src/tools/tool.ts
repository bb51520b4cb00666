import type { JSONSchema7 } from "@ai-sdk/provider";
import * as z from "zod";
import type { Config } from "../config/config.ts";
import type { Agent } from "../config/team.ts";
import type { ToolOffer } from "../models/conversation.ts";
import type { Meter } from "../models/meter.ts";
import type { Usage } from "../models/usage.ts";
import type { Proof } from "../projects/checks/proof.ts";
import type { Tx } from "../store/store.ts";
import type { Access } from "./access.ts";
import type { ChangeGuard } from "./change-guard.ts";
import { coerceArguments } from "./coerce-arguments.ts";
import type { Shell } from "./shell/shell.ts";

/** How a run ended. It is never inferred from the model's own claims. */
export type Outcome =
  /** `files` are those that a sub-agent has written. */
  | { status: "success"; result: string; proof?: Proof | undefined; files?: string[] | undefined }
  | { status: "error" | "timeout" | "killed" | "unknown"; error: string };

/** With no `version`, the call changed the file without the model having seen the rest of it. */
export interface FileVersion {
  file: string;
  version?: string | undefined;
}

export interface ToolResult {
  text: string;
  isError?: boolean;
  pictures?: Uint8Array[] | undefined;
  /** The call has shown the model this version of a file, or has made it. */
  saw?: FileVersion | undefined;
  /** Ends the run at once. */
  ends?: Outcome;
  /** Ends the turn, once the other calls of the same answer have been run. */
  yields?: Until | undefined;
}

/** Whether a session that yields wakes when all its children have ended, or when any has. */
export type Until = "all" | "any";

/**
 * A store change that commits with the tool's result, and so happens exactly once. Returns `undefined` if it has
 * suspended the run, whose result then comes from elsewhere.
 */
export type StoreEffect = (tx: Tx, runId: string) => Promise<ToolResult | undefined>;

/** For a tool that spends money at a model's provider. */
export interface Billing {
  /** Whose keys pay, and the models of the run. An outside agent has none. */
  agent: Agent;
  modelNames: string[];
  meter: Meter;
  /** Commits the usage for reports, together with its charge. */
  recordUsage(model: string, usage: Usage): Promise<void>;
}

export interface ToolContext {
  config: Config;
  sessionKey: string;
  callId: string;
  /** All that the agent has. */
  toolNames: string[];
  access: Access;
  guard: ChangeGuard;
  shell: Shell;
  fetch: typeof fetch;
  billing: Billing;
  signal: AbortSignal;
}

type PreparedCall = { run(context: ToolContext): Promise<ToolResult | StoreEffect> };

export interface Tool extends ToolOffer {
  /** The tool's policy group. A tool without one goes only to the sessions that are given it by name. */
  group?: "fs" | "runtime" | "web" | "sessions" | "messaging" | "automation" | "mcp" | "custom";
  /** A tool of the same group that the policy has to allow too, since this one can do as much. */
  needs?: string;
  /** The original name, if providers would reject it. The policy matches both names. */
  fullName?: string;
  /** Agents whose role has no use for it. They get it only if an `allow` or `alsoAllow` has its very name. */
  withheldFrom?: string[];
  /** The task cannot be done without this tool. */
  isEssential?: boolean;
  /** After a crash, a tool that only `reads` is run again. One that `acts` is not: its start is synced to disk first. */
  effect: "reads" | "acts";
  /** Slow preparation with no side effect. It comes before the recorded start, so that a crash in it costs nothing. */
  warmUp?(context: ToolContext, input: Record<string, unknown>): Promise<unknown>;
  isAvailable?(config: Config, depth: number, agent: Agent, modelNames: string[]): boolean;
  /** Formats the result of a call with invalid arguments. The default is plain text. */
  misuse?(problem: string): ToolResult;
  /** Validates the arguments, and returns the call to run or the problem. */
  prepare(input: Record<string, unknown>): PreparedCall | { problem: string };
}

/** The JSON schema for the model, without keys that only cost tokens. */
export function parametersOf(input: z.ZodType): JSONSchema7 {
  const schema = z.toJSONSchema(input, { io: "input", target: "draft-7" });
  const isNoise = (key: string, value: unknown) => key === "$schema" || value === Number.MAX_SAFE_INTEGER;
  return JSON.parse(JSON.stringify(schema, (key, value) => (isNoise(key, value) ? undefined : value)));
}

interface Definition<Input extends z.ZodObject> extends Omit<Tool, "parameters" | "prepare"> {
  input: Input;
  run(input: z.output<Input>, context: ToolContext): Promise<ToolResult | StoreEffect>;
}

export function defineTool<Input extends z.ZodObject>({ input, run, ...tool }: Definition<Input>): Tool {
  const parameters = parametersOf(input);
  return {
    ...tool,
    parameters,
    prepare(given) {
      // Models write null for an argument that they mean to leave out.
      const meant = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
      const parsed = input.safeParse(coerceArguments(parameters, meant));
      if (!parsed.success) return { problem: z.prettifyError(parsed.error) };
      return { run: (context) => run(parsed.data, context) };
    },
  };
}

export const failure = (text: string): ToolResult => ({ text, isError: true });
