// A round's report in parts, for a page. Only a model's own words are Markdown, and all else is plain text.
import { MAX_LISTED, some } from "../../i18n/figures.ts";
import type { Messages } from "../../i18n/messages.ts";
import { finalTaskIds } from "../plan/final-tasks.ts";
import { withoutAssumptions } from "../questions/assumptions.ts";
import { assumptionsOf, retiredText } from "./dialogue-text.ts";
import { criteriaOf, findingsIn, listedTasks, shortfallsOf } from "./evidence.ts";
import type { FileTask, Snapshot } from "./project-file.ts";
import { caveatsOf, type Facts, headlineOf, skippedLines, stageLines } from "./report.ts";

/** Only an agent's prose is Markdown. A command's output, a person's words and JSON are plain text. */
export const isMarkdownResult = ({ doneBy, run, forEach, result }: FileTask): boolean =>
  doneBy === "attempt" && !run && !forEach && !/^\s*(\{|\[\s*["{[\d\]])/.test(result);

function checksOf(tasks: FileTask[], t: Messages) {
  const findingsOn = findingsIn(tasks, t);
  const { commands: labels } = t.projectPage.proof;
  const checks = listedTasks(tasks).map((task) => {
    const { grounds, doubts } = findingsOn(task);
    const { id: taskId, run = "", verify = [], checked = [], forEach } = task;
    const shown = grounds.map(({ check, text }) => {
      if (check === "run") return { text: labels.run, commands: [run], isCheck: true };
      if (check !== "verify") return { text, commands: [], isCheck: check !== undefined };
      return {
        text: labels[checked.includes("failsFirst") ? "failedFirst" : "verify"],
        commands: verify,
        isCheck: true,
      };
    });
    return { taskId, isForEach: forEach !== undefined, grounds: shown, doubts };
  });
  // What is in doubt must not get lost in a long list.
  const isSound = ({ grounds, doubts }: (typeof checks)[number]) =>
    Number(doubts.length === 0 && grounds.some(({ isCheck }) => isCheck));
  return checks.length > MAX_LISTED ? checks.sort((a, b) => isSound(a) - isSound(b)) : checks;
}

function notesOf(facts: Facts, t: Messages): string[] {
  const { lastRound, dropped, dialogue, refused } = facts;
  const notes = [
    lastRound !== undefined && lastRound !== "done" && t.projectPage.proof.undone,
    dropped.length > 0 && t.replan.dropped(some(dropped, t, ", ")),
    ...stageLines(facts, t),
    retiredText(dialogue, t),
    Object.values(refused).flat().some(Boolean) && t.projectPage.proof.refused,
  ];
  return [...notes.flatMap((note) => note || []), ...caveatsOf(facts, t)];
}

/** While work goes on there is no `headline`, and the rest is what is known so far. */
export function reportPartsOf({ round: { proof: _, ...round }, reported: file, facts }: Snapshot, t: Messages) {
  const { tasks } = file;
  const final = finalTaskIds(tasks);
  const failures = tasks.flatMap(({ id, status, error }) => (status === "failed" ? t.report.blockedBy(id, error) : []));
  return {
    ...round,
    ...criteriaOf(file),
    headline: facts && headlineOf(file, facts, t),
    shortfalls: [
      ...failures,
      ...(facts?.blockage ? [facts.blockage.text(t)] : []),
      ...skippedLines(file, t),
      ...shortfallsOf(tasks, facts?.verdict, t),
    ],
    results: tasks
      .filter(({ id }) => final.has(id))
      .map((task) => {
        const isMarkdown = isMarkdownResult(task);
        return { taskId: task.id, text: isMarkdown ? withoutAssumptions(task.result) : task.result, isMarkdown };
      }),
    assumptions: assumptionsOf(file),
    checks: checksOf(tasks, t),
    rechecked: facts?.rechecked ?? [],
    files: (facts?.files ?? []).map(({ path, change }) => ({ path, change })),
    notes: facts ? notesOf(facts, t) : [],
    workedMs: facts?.elapsedMs,
  };
}

export type ReportParts = ReturnType<typeof reportPartsOf>;
