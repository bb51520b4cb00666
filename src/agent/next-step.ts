// What a run does next follows from its transcript alone. That is why it can continue after a crash at any point.
import type { Messages } from "../i18n/messages.ts";
import { argumentsOf, callsOf, type ToolCall } from "../models/conversation.ts";
import type { Outcome, Until } from "../tools/tool.ts";
import { type Flaw, flawOf, type Offered, resultOf } from "./answers.ts";
import { type Entry, lastExchange } from "./transcript.ts";

const MAX_CORRECTIONS = 2;
const MAX_REPEATS = 10;

export type TurnEnd = Outcome | { status: "yielded"; until: Until };

export type Step =
  | { kind: "ask" }
  | { kind: "call"; call: ToolCall }
  | { kind: "cut-off"; call: ToolCall }
  | { kind: "correct"; flaw: Flaw }
  | { kind: "end"; outcome: TurnEnd };

export interface Rules extends Offered {
  maxSteps: number;
  t: Messages;
}

/** Whether the last answers, or the last calls, were all the same and got the same results. */
function goesInCircles(entries: readonly Entry[]): boolean {
  const rounds: string[][] = [];
  let results: string[] = [];
  for (let at = entries.length - 1; at >= 0 && rounds.length < MAX_REPEATS; at--) {
    const entry = entries[at];
    // Whoever writes to a session may well ask for the same thing again.
    if (entry?.role === "user") break;
    if (entry?.role === "tool") results.unshift(entry.text);
    if (entry?.role !== "assistant") continue;
    rounds.unshift(callsOf(entry).map((call, index) => JSON.stringify([call.name, argumentsOf(call), results[index]])));
    results = [];
  }
  const areSame = (items: string[]) => items.length === MAX_REPEATS && new Set(items).size === 1;
  return areSame(rounds.flat().slice(-MAX_REPEATS)) || areSame(rounds.map((round) => round.join()));
}

/** `entries` are this run's own. */
export function nextStep(entries: readonly Entry[], rules: Rules): Step {
  const { t } = rules;
  const fail = (error: string): Step => ({ kind: "end", outcome: { status: "error", error } });
  const { answer, since, openCall } = lastExchange(entries);
  if (!answer) return { kind: "ask" };
  const results = since.filter((entry) => entry.role === "tool");
  const outcome = results.find(({ ends }) => ends)?.ends;
  if (outcome) return { kind: "end", outcome };

  const answers = entries.filter((entry) => entry.role === "assistant");
  const isAnswered = since.some(({ role }) => role === "user");
  const flaw = flawOf(answer, rules);
  if (flaw && !isAnswered) {
    const lastGood = answers.findLastIndex((earlier) => !flawOf(earlier, rules));
    const isHopeless = answers.length - 1 - lastGood > MAX_CORRECTIONS || answers.length >= rules.maxSteps;
    return isHopeless ? fail(t.run.flaws[flaw]) : { kind: "correct", flaw };
  }
  if (!flaw && openCall) {
    const hasStarted = since.some((entry) => entry.role === "started" && entry.callId === openCall.id);
    return { kind: hasStarted ? "cut-off" : "call", call: openCall };
  }
  const until = results.findLast(({ yields }) => yields)?.yields;
  if (until && !isAnswered) return { kind: "end", outcome: { status: "yielded", until } };
  if (!isAnswered && results.length === 0)
    return { kind: "end", outcome: { status: "success", result: resultOf(answer) } };

  if (results.length > 0 && goesInCircles(entries))
    return fail(t.run.circles(callsOf(answer).at(-1)?.name ?? "", MAX_REPEATS));
  if (answers.length < rules.maxSteps) return { kind: "ask" };
  return fail((rules.requiredTool && results.at(-1)?.text) || t.run.maxSteps(rules.maxSteps));
}
