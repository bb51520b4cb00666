// What all session tools share: they know who calls them, and they answer in JSON with a `status`.
import type * as z from "zod";
import { UserError } from "../../i18n/messages.ts";
import type { Store, Tx } from "../../store/store.ts";
import { defineTool, type Tool, type ToolContext, type ToolResult } from "../../tools/tool.ts";
import type { SessionSetup } from "../setup/agent-setup.ts";
import { openRunOf, type Run, StaleClaimError } from "../store/runs.ts";
import { readScope } from "../store/scopes.ts";
import { readSession, type Session } from "../store/sessions.ts";

/** A session with the settings of its scope. */
export type Caller = Session & SessionSetup;

export type Answer = { status: string; [field: string]: unknown };

/** What has to commit together with the tool's result. It returns no answer if it has suspended the run. */
export type Commit = (tx: Tx, run: Run, callId: string) => Promise<Answer | undefined>;

export const forbidden = (error: string): Answer & { error: string } => ({ status: "forbidden", error });
export const mistaken = (error: string): Answer & { error: string } => ({ status: "error", error });

export async function callerOf(store: Store, sessionKey: string): Promise<Caller> {
  const session = await readSession(store.db, sessionKey);
  return { ...session, scope: (await readScope(store.db, session.scopeId)).settings };
}

function asMistake(error: unknown): Answer {
  if (error instanceof UserError) return mistaken(error.message);
  throw error;
}

function resultOf(answer: Answer): ToolResult {
  const yields = answer.status === "yielded" ? (answer.until === "any" ? "any" : "all") : undefined;
  return { text: JSON.stringify(answer), isError: answer.status === "error" || answer.status === "forbidden", yields };
}

interface Definition<Input extends z.ZodObject> extends Pick<Tool, "group"> {
  name: string;
  description: string;
  input: Input;
  /** Whether a sub-agent that may spawn gets it too. */
  forOrchestrators?: boolean;
  /** Returns what is wrong with arguments that the schema would pass over. */
  validate?(given: Record<string, unknown>): string | undefined;
  run(input: z.output<Input>, caller: Caller, context: ToolContext): Promise<Answer | Commit>;
}

export function defineSessionTool<Input extends z.ZodObject>(store: Store, definition: Definition<Input>): Tool {
  const { forOrchestrators, validate, run, ...described } = definition;
  const tool = defineTool({
    group: "sessions",
    ...described,
    effect: "reads",
    isAvailable: ({ agents }, depth) =>
      depth === 0 || (forOrchestrators === true && depth < agents.defaults.subagents.maxSpawnDepth),
    misuse: (problem) => resultOf(mistaken(problem)),
    async run(input, context) {
      const { sessionKey, callId } = context;
      const answer = await run(input, await callerOf(store, sessionKey), context).catch(asMistake);
      if (typeof answer !== "function") return resultOf(answer);
      return async (tx, runId) => {
        const current = await openRunOf(tx.db, sessionKey);
        if (current?.id !== runId || current.state !== "running") throw new StaleClaimError();
        // A refusal comes before any write.
        const committed = await answer(tx, current, callId).catch(asMistake);
        return committed && resultOf(committed);
      };
    },
  });
  return {
    ...tool,
    prepare(given) {
      // Models fill in arguments that they have no use for.
      const isEmpty = (value: unknown) =>
        value === null ||
        (typeof value === "string" ? value.trim() === "" : Array.isArray(value) && value.length === 0);
      const meant = Object.fromEntries(Object.entries(given).filter(([, value]) => !isEmpty(value)));
      const problem = validate?.(meant);
      return problem ? { problem } : tool.prepare(meant);
    },
  };
}
