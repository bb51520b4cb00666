// What a reviewer has done besides give a verdict. Its summary is no guide, since models report runs that never were.
import path from "node:path";
import type { Entry } from "../../agent/transcript.ts";
import { prompt } from "../../assets.ts";
import type { ChangedFile } from "../../history/patch.ts";
import { argumentsOf, callsOf, type ToolCall, type ToolMessage } from "../../models/conversation.ts";
import { isProgram } from "../checks/check-files.ts";
import { roleOfCommand } from "../checks/command-roles.ts";

/** `execute` is an outside agent's own shell. */
const SHELLS = ["exec", "execute"];
/** A sub-agent may have run the work for the reviewer. */
const OTHER_WAYS_TO_RUN = ["preview", "sessions_spawn"];
const PRINTED_NOTHING = /^(\[Exit code 0\])?$/;

interface Step {
  call: ToolCall;
  result: ToolMessage;
}

/** Leaves out the calls of the last answer, since a verdict beside them was written before their results. */
function stepsIn(entries: readonly Entry[]): Step[] {
  const lastAnswerAt = entries.findLastIndex(({ role }) => role === "assistant");
  let calls: ToolCall[] = [];
  return entries.slice(0, lastAnswerAt).flatMap((entry) => {
    if (entry.role === "assistant") calls = callsOf(entry);
    if (entry.role !== "tool") return [];
    const call = calls.find(({ id }) => id === entry.callId);
    return call ? { call, result: entry } : [];
  });
}

function runsWork({ call, result }: Step, files: string[]): boolean {
  if (!SHELLS.includes(call.name)) return OTHER_WAYS_TO_RUN.includes(call.name);
  const { command, background } = argumentsOf(call) ?? {};
  // Not every outside agent says what it runs.
  if (typeof command !== "string") return true;
  const role = roleOfCommand(command, files);
  return !background && (role === "tests" || (role === "runs" && !PRINTED_NOTHING.test(result.text)));
}

function opensWork({ call }: Step, files: string[]): boolean {
  const input = JSON.stringify(argumentsOf(call) ?? {}).normalize("NFC");
  return files.some((file) => input.includes(path.posix.basename(file).normalize("NFC")));
}

export const isRequestToTry = (entry: Entry): boolean =>
  entry.role === "tool" && [prompt("review/not-run"), prompt("review/not-opened")].includes(entry.text);

/** What a reviewer has yet to do for its approval to count: run changed code if it can, and else open a changed file. */
export function omissionIn(entries: readonly Entry[], changed: ChangedFile[], toolNames: string[]) {
  const files = changed.flatMap(({ path, change }) => (change === "deleted" ? [] : path));
  const mustRun = toolNames.includes("exec") && files.some(isProgram);
  const steps = stepsIn(entries);
  const triesWork = (step: Step) =>
    !step.result.isError && (runsWork(step, files) || (!mustRun && opensWork(step, files)));
  if (files.length === 0 || steps.some(triesWork)) return undefined;
  const advice = prompt(mustRun ? "review/not-run" : "review/not-opened");
  return { advice, wasTold: steps.some(({ result }) => isRequestToTry(result)) };
}
