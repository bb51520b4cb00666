// A run's next step depends only on its transcript, so the run can continue after a crash at any point.
import type { Messages } from "../i18n/messages.ts";
import type { ToolCall } from "../models/conversation.ts";
import type { Outcome, Until } from "../tools/tool.ts";
import { type AnswerDefect, defectOf, type Offered, resultOf } from "./answers.ts";
import { meansCall } from "./forced-calls.ts";
import { END_AT_ROUND, findLoop, type Loop } from "./loop-detection.ts";
import { type Entry, lastExchange } from "./transcript.ts";

const MAX_CORRECTIONS = 2;

export type TurnEnd = Outcome | { status: "yielded"; until: Until };

export type Step =
  | { kind: "ask" }
  | { kind: "call"; call: ToolCall }
  | { kind: "cut-off"; call: ToolCall }
  | { kind: "correct"; defect: AnswerDefect; needsCall: boolean }
  | { kind: "warn"; loop: Loop }
  | { kind: "end"; outcome: TurnEnd };

export interface Rules extends Offered {
  maxSteps: number;
  t: Messages;
}

/** `entries` are this run's own. */
export function nextStep(entries: readonly Entry[], rules: Rules): Step {
  const { t } = rules;
  const fail = (error: string): Step => ({ kind: "end", outcome: { status: "error", error } });
  const { answer, since, openCall } = lastExchange(entries);
  if (!answer) return { kind: "ask" };
  const results = since.filter((entry) => entry.role === "tool");
  const outcome = results.find(({ ends }) => ends)?.ends;
  const isAnswered = since.some(({ role }) => role === "user");
  // Like any answer, one that a tool has handed in may be handed back.
  if (outcome && !(outcome.status === "success" && isAnswered)) return { kind: "end", outcome };

  const answers = entries.filter((entry) => entry.role === "assistant");
  const defect = defectOf(answer, rules);
  if (defect && !isAnswered) {
    const lastGood = answers.findLastIndex((earlier) => !defectOf(earlier, rules));
    const isOutOfCorrections = answers.length - 1 - lastGood > MAX_CORRECTIONS || answers.length >= rules.maxSteps;
    if (isOutOfCorrections) return fail(t.run.flaws[defect]);
    return { kind: "correct", defect, needsCall: defect === "call-as-text" && meansCall(entries, rules) };
  }
  if (!defect && openCall) {
    const hasStarted = since.some((entry) => entry.role === "started" && entry.callId === openCall.id);
    return { kind: hasStarted ? "cut-off" : "call", call: openCall };
  }
  const until = results.findLast(({ yields }) => yields)?.yields;
  if (until && !isAnswered) return { kind: "end", outcome: { status: "yielded", until } };
  if (!isAnswered && results.length === 0)
    return { kind: "end", outcome: { status: "success", result: resultOf(answer) } };

  const loop = results.length > 0 ? findLoop(entries) : undefined;
  if (loop?.ignoredWarning && loop.rounds >= END_AT_ROUND) return fail(t.run.circles(loop.toolNames, END_AT_ROUND));
  if (answers.length < rules.maxSteps) return loop && !loop.wasWarned ? { kind: "warn", loop } : { kind: "ask" };
  return fail((rules.requiredTool && results.at(-1)?.text) || t.run.maxSteps(rules.maxSteps));
}
