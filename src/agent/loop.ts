// The one agent loop. It stores each answer before its tools run, and each result as it comes.
import { prompt } from "../assets.ts";
import { causeOf, type Messages } from "../i18n/messages.ts";
import type { ModelChain } from "../models/chain.ts";
import { argumentsOf, callsOf, type ModelRequest, type ToolCall } from "../models/conversation.ts";
import { OverBudget } from "../models/meter.ts";
import { cutWithPointer } from "../tools/long-text.ts";
import type { Offer } from "../tools/mcp/servers.ts";
import { savePictures } from "../tools/pictures.ts";
import { failure, type StoreEffect, type Tool, type ToolContext, type ToolResult } from "../tools/tool.ts";
import { compact, estimateTokens, findCut } from "./compaction.ts";
import { contextOf } from "./context.ts";
import { forceFor, withForcedCall } from "./forced-calls.ts";
import { END_AT_ROUND } from "./loop-detection.ts";
import { asNote } from "./marking.ts";
import { nextStep, type TurnEnd } from "./next-step.ts";
import { answeredQuestionsIn, type Entry, type Journal, situationIfNew, situationMessages } from "./transcript.ts";

const MAX_RESULT_CHARS = 30_000;
/** How many steps the planner may spend on reading files and asking questions before it has to plan. */
export const MAX_LOOKS = 8;
export const ASK_USER = "ask_user";

export interface Turn {
  system: string;
  tools: Tool[];
  absent: Offer["absent"];
  /** The run has to end with a call of this. It may first take `MAX_LOOKS` steps with its other tools. */
  requiredTool: string | undefined;
  /** Where and when it works. */
  situation: string;
  maxSteps: number;
  chain: ModelChain;
  journal: Journal;
  context: Omit<ToolContext, "callId" | "toolNames">;
  /** The folder for texts that are too long to send. */
  fullTexts: string;
  /** What a compaction has to keep besides the task. */
  reminder(): Promise<string | undefined>;
  onText: ModelRequest["onText"];
  t: Messages;
}

const namesOf = (tools: Tool[]): string[] => tools.map(({ name }) => name);

/** Takes one turn. An abort of the context's signal rejects, and leaves a transcript that can be continued. */
export async function runLoop(turn: Turn): Promise<TurnEnd | { status: "suspended" }> {
  const { journal, context } = turn;
  const toolNames = namesOf(turn.tools);
  for (;;) {
    const steps = journal.entries.slice(journal.runStart).filter((entry) => !("isOutside" in entry));
    const step = nextStep(steps, { ...turn, toolNames, maxSteps: turn.maxSteps + looksIn(steps, turn) });
    if (step.kind === "end") return step.outcome;
    context.signal.throwIfAborted();
    switch (step.kind) {
      case "ask": {
        await journal.receiveSteers();
        const error = await ask(turn);
        if (error !== undefined) return { status: "error", error };
        break;
      }
      case "call":
        if (!(await storeResult(turn, step.call, await callTool(turn, step.call)))) return { status: "suspended" };
        break;
      case "cut-off":
        await storeResult(turn, step.call, failure(prompt("tool/cut-off")));
        break;
      case "warn": {
        const { toolNames, rounds } = step.loop;
        const warning = prompt("agent/loop-warning", { tools: toolNames.join(", "), rounds, limit: END_AT_ROUND });
        await journal.append({ role: "user", text: asNote(warning), isLoopWarning: true });
        break;
      }
      case "correct": {
        const correction = prompt(`correct/${turn.requiredTool ? "no-call" : step.defect}`, {
          tool: turn.requiredTool ?? "",
        });
        const orAsk = turn.requiredTool && toolNames.includes(ASK_USER) ? ` ${prompt("correct/or-ask")}` : "";
        await journal.append({
          role: "user",
          text: asNote(correction + orAsk),
          needsCall: step.needsCall || undefined,
        });
      }
    }
  }
}

/** How many steps a run with a required tool has spent on its others. */
function looksIn(entries: readonly Entry[], { requiredTool, tools }: Turn): number {
  if (!requiredTool || tools.length === 1) return 0;
  const calls = entries.map((entry) => (entry.role === "assistant" ? callsOf(entry) : []));
  return Math.min(
    MAX_LOOKS,
    calls.filter((some) => some.length > 0 && some.every(({ name }) => name !== requiredTool)).length,
  );
}

/** Stores an answer, or a compaction if the context is too long for one. Returns an error if it can do neither. */
async function ask(turn: Turn): Promise<string | undefined> {
  const { system, requiredTool, chain, journal, fullTexts, reminder, onText } = turn;
  const { entries, runStart } = journal;
  const answers = entries.slice(runStart).filter((entry) => entry.role === "assistant");
  const force = forceFor(entries.slice(runStart), { requiredTool, toolNames: namesOf(turn.tools) });
  const truncations = answers.length - 1 - answers.findLastIndex(({ finish }) => finish !== "length");
  const mustEnd = requiredTool && (force === "schema" || looksIn(answers, turn) === MAX_LOOKS);
  const tools = mustEnd ? turn.tools.filter(({ name }) => name === requiredTool) : turn.tools;
  const situation = situationIfNew(turn.situation, entries);
  const messages = [...contextOf(entries, fullTexts), ...situationMessages(situation)];
  const request: ModelRequest = { system, tools, messages, force, truncations, onText };
  const cut = findCut(journal);
  const { inputTokenLimit } = chain.limits();
  const isFull = cut && inputTokenLimit && estimateTokens(entries, request) > inputTokenLimit;
  const offered = { requiredTool, toolNames: namesOf(tools) };
  const reply = isFull ? undefined : await chain.ask(request, { canShrink: cut !== undefined });
  if (reply?.role === "assistant")
    await journal.append({ ...(force ? withForcedCall(reply, offered, `call_${entries.length}`) : reply), situation });
  else if (cut && (isFull || reply?.overflowed)) {
    const kept = [...answeredQuestionsIn(entries.slice(runStart, cut.keepFrom)), (await reminder()) ?? []].flat();
    await journal.append({ ...(await compact(cut, chain, fullTexts)), reminder: kept.join("\n") || undefined });
  } else return reply?.error;
  onText?.("");
  return undefined;
}

async function callTool({ tools, journal, ...turn }: Turn, call: ToolCall): Promise<ToolResult | StoreEffect> {
  const context = { ...turn.context, callId: call.id, toolNames: namesOf(tools) };
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) {
    const server = turn.absent.find(({ prefix }) => call.name.startsWith(prefix));
    const offered = context.toolNames.join(", ");
    return failure(server?.why(turn.t) ?? prompt("tool/unknown", { name: call.name, tools: offered }));
  }
  const input = argumentsOf(call);
  const prepared = input ? tool.prepare(input) : { problem: prompt("tool/not-json") };
  if ("problem" in prepared)
    return (tool.misuse ?? failure)(prompt("tool/bad-arguments", { name: tool.name, problem: prepared.problem }));

  await tool.warmUp?.(context, input ?? {});
  context.signal.throwIfAborted();
  if (tool.effect === "acts") await journal.append({ role: "started", callId: call.id });
  context.signal.throwIfAborted();
  const result = await prepared.run(context).catch((error) => {
    // A cap blocks the run with the call still open, so that a resume makes it.
    if (error instanceof OverBudget) throw error;
    return failure(causeOf(error));
  });
  // What a tool says when it has been stopped halfway is not its result.
  context.signal.throwIfAborted();
  return result;
}

/** Returns false if the call has suspended the run instead of giving a result. */
async function storeResult(turn: Turn, call: ToolCall, given: ToolResult | StoreEffect): Promise<boolean> {
  const { journal, chain, context, fullTexts } = turn;
  // A small window would be filled by a single result of the usual size.
  const maxChars = Math.min(MAX_RESULT_CHARS, Math.max(2000, chain.limits().contextWindow ?? MAX_RESULT_CHARS));
  const entryOf = async ({ text, isError = false, ends, yields, saw, ...rest }: ToolResult): Promise<Entry> => {
    const { pictures, notes } = await savePictures(rest.pictures ?? [], fullTexts);
    const shown = [cutWithPointer(context.config.secrets.mask(text), maxChars, fullTexts), ...notes].join("\n");
    return {
      role: "tool",
      callId: call.id,
      text: shown,
      isError,
      ends,
      yields,
      saw,
      ...(pictures.length > 0 && { pictures }),
    };
  };
  const before = journal.entries.length;
  if (typeof given !== "function") await journal.append(await entryOf(given));
  else await journal.commit(async (tx, runId) => Promise.all([(await given(tx, runId)) ?? []].flat().map(entryOf)));
  return journal.entries.length > before;
}
