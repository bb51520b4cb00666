import * as z from "zod";
import { loadConfig } from "../../config/config.ts";
import { count } from "../../config/values.ts";
import { ARMS } from "../../eval/arms.ts";
import { refuseOutsideAgents, withSuiteClosed } from "../../eval/containment.ts";
import { type Choices, type Design, designOf } from "../../eval/design.ts";
import { type Evaluation, openEvaluation } from "../../eval/evaluation.ts";
import { HiddenChecks } from "../../eval/hidden-check.ts";
import { type Report, writeReport } from "../../eval/report.ts";
import { TrialStopped } from "../../eval/rounds.ts";
import { brokenJob, loadSuite, refuseBroken } from "../../eval/suite.ts";
import { capTexts, comparisonText, tablesOf, trialText } from "../../eval/table.ts";
import { runTrial, type TrialContext } from "../../eval/trial.ts";
import type { LocalizedText } from "../../i18n/messages.ts";
import { oneOf } from "../../input/fields.ts";
import { Paused } from "../../shutdown.ts";
import { EXIT, type ExitCode, type Front, warn } from "../context.ts";
import { checked } from "../flag-values.ts";
import { table } from "../table.ts";

const MAX_REPEAT = 100;

interface EvalFlags extends Pick<Choices, "maxTokens" | "maxCost"> {
  arm?: string[];
  model?: string[];
  repeat?: string;
  only?: string[];
  yes?: boolean;
}

const split = (typed: string[] = []) => typed.flatMap((list) => list.trim().split(/\s*[,，]\s*/)).filter(Boolean);

function choicesIn(flags: EvalFlags): Choices {
  const { repeat } = checked(z.object({ repeat: count(1, MAX_REPEAT).default(1) }), { repeat: flags.repeat });
  const arms = split(flags.arm).map((arm) => checked(z.object({ arm: oneOf(ARMS) }), { arm }).arm);
  return { ...flags, arms, models: split(flags.model), repeat, only: split(flags.only) };
}

async function validate({ terminal, t }: Front, { jobs }: Design, checks: HiddenChecks): Promise<void> {
  terminal.log(t.eval.validating(jobs.length), "dim");
  const problems: LocalizedText[] = [];
  for (const job of jobs) {
    const problem = await checks.validate(job);
    if (problem) problems.push(brokenJob(job.name, problem));
  }
  refuseBroken(problems);
}

function showCeiling({ terminal, t }: Front, design: Design, { blocks }: Evaluation): void {
  const { jobs, arms, models, repeat, caps, unpriced } = design;
  const trials = blocks.flat();
  const left = trials.filter(({ log }) => !log.state.result).map((trial) => trial.caps);
  terminal.log(t.eval.design(trials.length, jobs.length, arms, models, repeat));
  if (trials.some(({ log }) => log.state.roundIds.length > 0)) terminal.log(t.eval.goesOn(left.length));
  const [each, all] = [capTexts([caps], t), capTexts(left, t)];
  terminal.log(each.length > 0 ? t.eval.ceiling(each, all) : t.eval.noCeiling, "yellow");
  if (caps.maxCostUsd && unpriced.length > 0) terminal.log(t.eval.unpriced(unpriced), "yellow");
}

async function runTrials({ terminal, t }: Front, { blocks }: Evaluation, context: TrialContext): Promise<ExitCode> {
  const trials = blocks.flat();
  try {
    for (const [index, trial] of trials.entries()) {
      if (trial.log.state.result) continue;
      terminal.log(`[${index + 1}/${trials.length}] ${trialText(await runTrial(trial, context), t)}`);
    }
    return EXIT.done;
  } catch (error) {
    if (error instanceof TrialStopped) terminal.log(context.config.secrets.mask(error.text(t)), "red");
    else if (!(error instanceof Paused)) throw error;
    terminal.log(t.eval.stopped, "yellow");
    return error instanceof Paused ? EXIT.interrupted : EXIT.failed;
  }
}

function printFigures({ terminal, t }: Front, report: Report): void {
  const { status, trials, plannedTrials, comparisons, page } = report;
  if (!page) return;
  if (status === "stopped") terminal.print(`\n${t.eval.partial(trials.length, plannedTrials)}`);
  for (const { model, rows } of tablesOf(report, t)) {
    terminal.print(`\n${model}`);
    terminal.printStyled(table(rows, process.stdout).join("\n"));
  }
  terminal.print(["", ...comparisons.map((one) => comparisonText(one, t)), t.eval.pageAt(page)].join("\n"));
}

export async function evaluate(front: Front, typed: string, flags: EvalFlags): Promise<ExitCode> {
  const { terminal, signal, t } = front;
  const choices = choicesIn(flags);
  const suite = await loadSuite(typed);
  const config = withSuiteClosed(await loadConfig(process.env), suite);
  warn(front, config.warnings);
  refuseOutsideAgents(config);
  const design = await designOf(config, suite, choices);
  const checks = await HiddenChecks.open(config, signal);
  let evaluation: Evaluation | undefined;
  try {
    evaluation = openEvaluation(config.home, design);
    await validate(front, design, checks);
    showCeiling(front, design, evaluation);
    if (terminal.canAsk && !flags.yes && !(await terminal.confirm(t.eval.start, false))) {
      terminal.log(t.cli.declined);
      return EXIT.failed;
    }
    const code = await runTrials(front, evaluation, { config, checks, signal });
    const report = await writeReport(design, evaluation, config.language);
    if (front.json) terminal.printJson(report);
    else printFigures(front, report);
    return code;
  } catch (error) {
    if (!(error instanceof Paused)) throw error;
    terminal.log(t.eval.stopped, "yellow");
    return EXIT.interrupted;
  } finally {
    evaluation?.close();
    await checks.close();
  }
}
