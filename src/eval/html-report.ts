// An evaluation's report as one HTML page.
import { type Language, type Messages, messagesIn } from "../i18n/messages.ts";
import { colorOf } from "../tools/render/chart.ts";
import { escapeHtml, svg, tag, text } from "../tools/render/chart-html.ts";
import { htmlPage } from "../tools/render/html.ts";
import { ARMS } from "./arms.ts";
import type { Design } from "./design.ts";
import { type Figures, type Summary, scoreOn, trialsOf } from "./summary.ts";
import { capTexts, comparisonText, percent, tablesOf, trialText } from "./table.ts";
import type { TrialResult } from "./trial-log.ts";

const PLOT = { left: 80, width: 540, row: 44 };

const element = (name: string, words: string) => tag(name, {}, escapeHtml(words));

const list = (lines: string[]) => tag("ul", {}, lines.map((line) => element("li", line)).join(""));

function table([head = [], ...body]: string[][]): string {
  const row = (name: string, cells: string[]) => tag("tr", {}, cells.map((cell) => element(name, cell)).join(""));
  return tag("table", {}, row("th", head) + body.map((cells) => row("td", cells)).join(""));
}

/** A dot for each arm's share, on a bar for its interval. */
function intervalChart(figures: Figures[], t: Messages): string {
  const x = (share: number) => PLOT.left + PLOT.width * share;
  const bottom = figures.length * PLOT.row + 8;
  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((mark) => [
    tag("line", { x1: x(mark), x2: x(mark), y1: 16, y2: bottom, stroke: "#e3e7ec" }),
    text(percent(mark), x(mark), bottom + 12),
  ]);
  const marks = figures.flatMap(({ arm, share, interval: [low, high] }, index) => {
    const [y, fill] = [(index + 0.7) * PLOT.row, `#${colorOf(ARMS.indexOf(arm))}`];
    return [
      text(arm, PLOT.left - 16, y, "end"),
      tag("rect", { x: x(low), y: y - 4, width: x(high) - x(low), height: 8, rx: 4, fill, opacity: "0.35" }),
      tag("circle", { cx: x(share), cy: y, r: 6, fill }),
      text(percent(share), x(share), y - 16),
    ];
  });
  return tag("figure", {}, element("figcaption", t.eval.page.chart) + svg(bottom + 24, [...grid, ...marks]));
}

function jobsTable(jobs: string[], figures: Figures[], results: TrialResult[], t: Messages): string {
  const scores = (job: string) =>
    figures
      .map((one) => scoreOn(job, trialsOf(results, one)))
      .map(({ solved, trials }) => t.eval.outOf(solved, trials));
  return table([[t.eval.page.job, ...figures.map(({ arm }) => arm)], ...jobs.map((job) => [job, ...scores(job)])]);
}

function failure(result: TrialResult, t: Messages): string {
  const { hasTimedOut, output } = result.check;
  const details = [result.folder, hasTimedOut && t.eval.page.timedOut, output].filter(Boolean).join("\n\n");
  return tag("details", {}, element("summary", trialText(result, t)) + element("pre", details));
}

export function pageOf(design: Design, summary: Summary, results: TrialResult[], language?: Language): string {
  const t = messagesIn(language);
  const { page } = t.eval;
  const title = page.title(design.suite);
  const planned = design.jobs.length * design.repeat * design.arms.length * design.models.length;
  const failures = results.filter(({ solved }) => !solved);
  const sections = tablesOf(summary, t).flatMap(({ model, rows }) => {
    const figures = summary.figures.filter((one) => one.model === model);
    const byJob = element("summary", page.byJob) + jobsTable(summary.jobs, figures, results, t);
    return [element("h2", model), intervalChart(figures, t), table(rows), tag("details", {}, byJob)];
  });
  const comparisons = summary.comparisons.map((one) => comparisonText(one, t));
  const body = [
    element("h1", title),
    element("p", page.design(design.jobs.length, design.repeat, capTexts([design.caps], t))),
    results.length < planned ? element("blockquote", t.eval.partial(results.length, planned)) : "",
    list(design.arms.map((arm) => page.arms[arm])),
    ...sections,
    ...(comparisons.length > 0 ? [element("h2", page.differences), list(comparisons)] : []),
    element("h2", page.reading),
    list(page.notes),
    ...(failures.length > 0 ? [element("h2", page.failures), ...failures.map((result) => failure(result, t))] : []),
  ].join("\n");
  return htmlPage({ title, language: language === "zh" ? "zh-CN" : "en", text: body }, body);
}
