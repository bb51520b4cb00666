// A project's final report. It is built from the store, so it costs no model call and claims only what happened.

import type { RoundState } from "../../history/rounds.ts";
import { fileLines } from "../../history/texts.ts";
import { durationText, some, usageText } from "../../i18n/figures.ts";
import type { Messages } from "../../i18n/messages.ts";
import type { Usage } from "../../models/usage.ts";
import { type Blockage, withRemedy } from "../../runtime/blocking.ts";
import { slashCommand } from "../../sessions/commands/slash.ts";
import { type Grants, grantArguments, mergeGrants } from "../../sessions/setup/grants.ts";
import type { Deliverable } from "../deliverables.ts";
import { type Dialogue, roundNumberOf } from "../dialogue.ts";
import { finalTaskIds } from "../plan/final-tasks.ts";
import { withoutAssumptions } from "../questions/assumptions.ts";
import { firstPageOf } from "./delivered-site.ts";
import { answersText, assumptionsText, retiredText, roundLines } from "./dialogue-text.ts";
import { criteriaText, evidenceOf, shortfallsOf } from "./evidence.ts";
import { commandLine, musterCommand, nextStepsOf, type Reader } from "./next-steps.ts";
import type { Verdict } from "./outcome.ts";
import type { ProjectFile } from "./project-file.ts";

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer" };

export type Reported = Pick<
  ProjectFile,
  "project" | "status" | "tasks" | "dir" | "branch" | "usage" | "criteria" | "assumptions"
>;

export interface Facts {
  verdict: Verdict | undefined;
  /** The tasks whose checks ran again at the end. */
  rechecked: string[];
  blockage: Blockage | undefined;
  dropped: string[];
  /** If one agent has failed its checks: what was spent until then, and since. */
  stages: [Usage, Usage] | undefined;
  files: Deliverable[];
  dialogue: Dialogue;
  /** The state of the last round that has ever been undone. */
  lastRound: RoundState | undefined;
  /** Working time. */
  elapsedMs: number;
  lackedSearch: boolean;
  lackedSandbox: boolean;
  grants: Grants;
  refused: Grants;
  wasScripted: boolean;
}

function filesText(
  { project, dir, branch }: Reported,
  { files, lastRound, dialogue }: Facts,
  t: Messages,
  reader: Reader,
): string {
  const muster = (verb: string) => (reader === "chat" ? `/${verb} ${project}` : musterCommand(verb, [project]));
  const isUndone = lastRound === "undone" || lastRound === "redoing";
  const undone =
    lastRound === "undoing" ? t.history.cutOff(muster("undo")) : isUndone && t.history.wasUndone(muster("redo"));
  if (files.length === 0) return undone || (dialogue.followUp ? t.followUps : t.report).noFiles;
  const listed = [branch ? t.worktree.files(branch) : t.report.files(dir), fileLines(files, t)];
  const seeAndUndo = (diff: string) =>
    undone || (files.some(({ change }) => change) && t.history.seeAndUndo(diff, muster("undo")));
  if (reader === "chat")
    return [...listed, branch && t.delivery.next(muster("apply")), seeAndUndo(muster("diff"))]
      .filter(Boolean)
      .join("\n");
  const diff = musterCommand("diff", [project], dialogue.followUp && `--round ${roundNumberOf(dialogue)}`);
  const git = (...words: string[]) => commandLine("git", "-C", dir, ...words);
  const nextStep = branch
    ? `${t.worktree.take(git("diff", `HEAD...${branch}`), git("merge", branch))}\n${t.delivery.next(muster("apply"))}`
    : t.report.open(commandLine(OPENERS[process.platform] ?? "xdg-open", dir));
  const canSee = !undone && firstPageOf(files) && t.preview.see(muster("preview"));
  return [...listed, canSee, nextStep, seeAndUndo(diff)].filter(Boolean).join("\n");
}

/** Flags replace what a project remembers, so the command repeats those that it has. */
function refusalsText({ project, tasks }: Reported, { grants, refused }: Facts, t: Messages): string | false {
  const given = grantArguments(grants);
  const all = grantArguments(mergeGrants(grants, refused));
  const lacking = all.filter((flag) => !given.includes(flag));
  if (lacking.length === 0) return false;
  const text = t.sandbox.wereRefused(commandLine(...lacking));
  const failed = tasks.find(({ status }) => status === "failed");
  if (!failed) return text;
  return `${text}\n${t.sandbox.allowAndRetry(musterCommand("rerun", [project, failed.id], commandLine(...all)))}`;
}

function allSkippedText({ project, status, tasks }: Reported, t: Messages): string | false {
  const work = tasks.filter(({ type, isLastReview }) => type !== "checkpoint" && !isLastReview);
  const rerun = musterCommand("rerun", [project, work[0]?.id ?? ""]);
  return status === "blocked" && work.every((task) => task.status === "skipped") && `${t.proof.allSkipped}\n  ${rerun}`;
}

export function headlineOf({ project, status, tasks }: Reported, { verdict }: Facts, t: Messages): string {
  const tally = t.report.tally(tasks.filter((task) => task.status === "done").length, tasks.length);
  return t.report.outcome[status](
    project,
    verdict ? t.proof.withOutcome(tally, t.proof.outcomes[verdict.outcome]) : tally,
  );
}

export const skippedLines = ({ tasks }: Reported, t: Messages): string[] =>
  tasks.filter((task) => task.status === "skipped").map(({ id, error }) => t.report.skipped(id, error));

export const stageLines = ({ stages }: Facts, t: Messages): string[] =>
  stages ? [t.replan.oneAgent(usageText(stages[0], t)), t.replan.escalated(usageText(stages[1], t))] : [];

export const caveatsOf = ({ wasScripted, lackedSearch, lackedSandbox }: Facts, t: Messages): string[] =>
  [wasScripted && t.report.scripted, lackedSearch && t.report.noSearch, lackedSandbox && t.sandbox.couldNotRun].filter(
    (text) => text !== false,
  );

export function reportOf(file: Reported, facts: Facts, t: Messages, reader: Reader = "terminal") {
  const [{ project, tasks }, { verdict }] = [file, facts];
  const [summary, skipped, caveats] = [headlineOf(file, facts, t), skippedLines(file, t), caveatsOf(facts, t)];
  const final = finalTaskIds(tasks);
  const results = tasks
    .filter(({ id }) => final.has(id))
    .map(({ id, result }) => `## ${id}\n${withoutAssumptions(result)}`);
  const evidence = evidenceOf(tasks, facts.rechecked, t);
  const shortfalls = [some(skipped, t), ...shortfallsOf(tasks, verdict, t)];
  const checks = [criteriaText(file, t), evidence.length > 0 && [t.evidence.heading, ...evidence].join("\n")];
  const linesOf = (...lines: string[]) => lines.filter(Boolean).join("\n");
  const proof = [linesOf(summary, ...shortfalls, retiredText(facts.dialogue, t)), ...checks]
    .filter(Boolean)
    .join("\n\n");
  const followUp =
    reader === "chat" ? `${slashCommand("follow-up", [project])} …` : `${musterCommand("follow-up", [project])} "…"`;
  const sections = [
    linesOf(summary, ...roundLines(facts.dialogue, t), ...shortfalls),
    some(results, t, "\n\n"),
    facts.dropped.length > 0 && t.replan.dropped(some(facts.dropped, t, ", ")),
    answersText(facts.dialogue, t),
    assumptionsText(file, t),
    ...checks,
    filesText(file, facts, t, reader),
    [`${durationText(facts.elapsedMs)} · ${usageText(file.usage, t)}`, ...stageLines(facts, t), ...caveats].join("\n"),
    some(nextStepsOf(file, t, reader), t, "\n\n"),
    tasks.some((task) => task.status === "failed") &&
      !tasks.some(({ waitingOn }) => waitingOn?.question) &&
      t.followUps.changeCourse(followUp),
    allSkippedText(file, t),
    refusalsText(file, facts, t),
    facts.blockage && withRemedy(facts.blockage, commandLine("muster", "resume", project), t),
    reader === "chat" && file.status === "completed" && t.channel.replyHint,
  ];
  return { summary, proof, finalMessage: sections.filter(Boolean).join("\n\n") };
}
