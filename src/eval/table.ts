// An evaluation's figures in words, for the terminal and the page alike.
import { costText, countText, durationText } from "../i18n/figures.ts";
import type { Messages } from "../i18n/messages.ts";
import type { Usage } from "../models/usage.ts";
import type { Caps } from "../sessions/setup/caps.ts";
import type { Comparison, Figures, Summary } from "./summary.ts";
import type { TrialResult } from "./trial-log.ts";

const NONE = "–";

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

const tokensOf = ({ inputTokens, outputTokens }: Usage) => countText(inputTokens + outputTokens);

/** Tokens stand in for a price that is unknown. */
const spentText = (usage: Usage, t: Messages): string =>
  usage.costUsd === null ? t.eval.tokens(tokensOf(usage)) : costText(usage, t);

/** The caps of so many trials together. Empty if there are none. */
/** The sum of these caps. */
export function capTexts(all: Caps[], t: Messages): string[] {
  const sumOf = (key: "maxCostUsd" | "maxTokens") => all.reduce((sum, caps) => sum + (caps[key] ?? 0), 0);
  const [dollars, tokens] = [sumOf("maxCostUsd"), sumOf("maxTokens")];
  return [
    ...(dollars ? [`$${Number(dollars.toFixed(6))}`] : []),
    ...(tokens ? [t.eval.tokens(countText(tokens))] : []),
  ];
}

/** One table for each model, with a column for each arm. The first row is its head. */
export function tablesOf({ figures }: Summary, t: Messages): { model: string; rows: string[][] }[] {
  const { rows: labels, outOf } = t.eval;
  return [...new Set(figures.map(({ model }) => model))].map((model) => {
    const own = figures.filter((one) => one.model === model);
    const row = (label: string, cell: (one: Figures) => string) => [label, ...own.map(cell)];
    const rows = [
      row("", ({ arm }) => arm),
      row(labels.solved, ({ share, solved, trials }) => `${percent(share)} (${outOf(solved, trials)})`),
      row(labels.interval, ({ interval }) => interval.map(percent).join("–")),
      row(labels.wronglyVerified, (one) => (one.verified > 0 ? outOf(one.wronglyVerified, one.verified) : NONE)),
      row(labels.cost, ({ usage }) => costText(usage, t)),
      row(labels.tokens, ({ usage }) => tokensOf(usage)),
      row(labels.perSolved, ({ perSolved }) => (perSolved ? spentText(perSolved, t) : NONE)),
      row(labels.time, ({ meanMs }) => durationText(meanMs)),
      row(labels.teams, ({ teams }) => String(teams)),
      row(labels.capped, ({ capped }) => String(capped)),
    ];
    return { model, rows };
  });
}

export function comparisonText({ ahead, behind, difference, p, withinNoise }: Comparison, t: Messages): string {
  const [shared, first, second] =
    ahead.model === behind.model ? [ahead.model, ahead.arm, behind.arm] : [ahead.arm, ahead.model, behind.model];
  const points = Number((difference * 100).toFixed(1));
  if (points === 0) return t.eval.level(shared, first, second);
  const chance = p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`;
  return (withinNoise ? t.eval.withinNoise : t.eval.beyondNoise)(shared, first, second, points, chance);
}

export const trialText = ({ job, arm, model, solved, claim, usage, ms }: TrialResult, t: Messages): string =>
  [job, arm, model, t.eval.verdict(solved, t.eval.claims[claim]), spentText(usage, t), durationText(ms)].join(" · ");
