// Finds an agent that repeats the same calls and gets the same results.
import { argumentsOf, callsOf } from "../models/conversation.ts";
import type { Entry } from "./transcript.ts";

const WARN_AT_ROUND = 3;
export const END_AT_ROUND = 10;
const MAX_PERIOD = 4;

export interface Loop {
  /** Consecutive repetitions of the same calls. */
  rounds: number;
  toolNames: string[];
  wasWarned: boolean;
  /** The agent has repeated the loop after being warned. */
  ignoredWarning: boolean;
}

/** A call or an answer. `warnings` counts the loop warnings that have come after it. */
interface Step {
  key: string;
  toolNames: string[];
  warnings: number;
}

/** The latest answers, newest first, each as its calls, also newest first. */
function recentAnswers(entries: readonly Entry[]): Step[][] {
  const answers: Step[][] = [];
  let [results, warnings] = [[] as string[], 0];
  for (let at = entries.length - 1; at >= 0 && answers.length < END_AT_ROUND * MAX_PERIOD; at--) {
    const entry = entries[at];
    // A new user message may legitimately ask for the same thing again.
    if (entry?.role === "user" && !entry.isLoopWarning) break;
    if (entry?.role === "user") warnings++;
    if (entry?.role === "tool") results.unshift(entry.text);
    if (entry?.role !== "assistant") continue;
    const calls = callsOf(entry).map((call, index) => ({
      key: JSON.stringify([call.name, argumentsOf(call), results[index]]),
      toolNames: [call.name],
      warnings,
    }));
    answers.push(calls.reverse());
    results = [];
  }
  return answers;
}

function loopIn(steps: Step[], period: number): Loop {
  let length = period;
  while (length < steps.length && steps[length]?.key === steps[length - period]?.key) length++;
  const toolNames = new Set(steps.slice(0, period).flatMap((step) => step.toolNames));
  const [sinceFirst, sinceLast] = [steps[length - 1]?.warnings ?? 0, steps[0]?.warnings ?? 0];
  return {
    rounds: Math.floor(length / period),
    toolNames: [...toolNames].reverse(),
    wasWarned: sinceFirst > 0,
    ignoredWarning: sinceFirst > sinceLast,
  };
}

/** Returns the longest-running cycle of one to four calls, or whole answers, at the end of `entries`. */
export function findLoop(entries: readonly Entry[]): Loop | undefined {
  const answers = recentAnswers(entries);
  const whole = answers.map((calls) => ({
    key: calls.map(({ key }) => key).join(),
    toolNames: calls.flatMap(({ toolNames }) => toolNames),
    warnings: calls[0]?.warnings ?? 0,
  }));
  const periods = Array.from({ length: MAX_PERIOD }, (_, index) => index + 1);
  const loops = [answers.flat(), whole].flatMap((steps) => periods.map((period) => loopIn(steps, period)));
  return loops.filter(({ rounds }) => rounds >= WARN_AT_ROUND).sort((a, b) => b.rounds - a.rounds)[0];
}
