// Sums up an evaluation as far as it has come, and saves that in its folder.
import type { Language } from "../i18n/messages.ts";
import { writeFile } from "../input/write.ts";
import { asJson } from "../projects/views/mirror.ts";
import type { Design } from "./design.ts";
import { comparableResults, type Evaluation } from "./evaluation.ts";
import { pageOf } from "./html-report.ts";
import { summarize } from "./summary.ts";

export type Report = Awaited<ReturnType<typeof writeReport>>;

export async function writeReport(design: Design, evaluation: Evaluation, language: Language | undefined) {
  const { suite, repeat, caps } = design;
  const trials = comparableResults(evaluation);
  const plannedTrials = evaluation.blocks.flat().length;
  const summary = summarize(design, trials);
  const page = trials.length > 0 ? evaluation.pageFile : undefined;
  const status = trials.length === plannedTrials ? ("completed" as const) : ("stopped" as const);
  const report = { status, suite, repeat, caps, plannedTrials, page, ...summary, trials };
  if (page) await writeFile(page, pageOf(design, summary, trials, language));
  if (status === "completed") await writeFile(evaluation.resultsFile, asJson(report));
  return report;
}
