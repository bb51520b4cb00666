import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { openEvaluation } from "../../src/eval/evaluation.ts";
import { pageOf } from "../../src/eval/html-report.ts";
import { holmAdjusted, signFlipTest, wilsonInterval } from "../../src/eval/statistics.ts";
import { loadSuite, selectJobs } from "../../src/eval/suite.ts";
import { summarize } from "../../src/eval/summary.ts";
import { comparisonText, tablesOf } from "../../src/eval/table.ts";
import { messagesIn } from "../../src/i18n/messages.ts";
import { folder } from "../support/world.js";

const t = messagesIn("en");
const near = (values) => values.map((value) => expect.closeTo(value, 4));

// The examples of Newcombe (1998), "Two-sided confidence intervals for the single proportion".
test.each([
  [81, 263, [0.2553, 0.3662]],
  [15, 148, [0.0624, 0.1605]],
  [0, 20, [0, 0.1611]],
  [1, 29, [0.0061, 0.1718]],
])("the Wilson interval of %i in %i", (count, n, interval) => {
  expect(wilsonInterval(count / n, n)).toEqual(near(interval));
});

test.each([
  [[], 1],
  [[0, 0, 1, -1], 1],
  [[1, 1, 1, 1, 1, 0, 0], 2 / 32],
  [[1, 1, 1, 1, 1, 1, 1, 1, 1, -1], 22 / 1024],
  [[-3, -2, 1], 4 / 8],
  // Darwin's maize, as Fisher tested it.
  [[49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48], 1726 / 32768],
])("the sign-flip test of %j", (differences, p) => {
  expect(signFlipTest(differences)).toBeCloseTo(p, 10);
});

test("Holm's adjustment keeps the order of the p-values", () => {
  expect(holmAdjusted([0.01, 0.04, 0.03, 0.005])).toEqual(near([0.03, 0.06, 0.06, 0.02]));
  expect(holmAdjusted([0.02, 0.02, 0.9])).toEqual(near([0.06, 0.06, 0.9]));
});

const trial = (job, arm, solved, more) => ({
  ...{ job, arm, solved, model: "m", claim: "unverified", ms: 1000, folder: "/f", check: { output: "" } },
  usage: { inputTokens: 900, outputTokens: 100, costUsd: 0.5 },
  ...more,
});
const DESIGN = { models: ["m"], arms: ["solo", "team"] };
const teamWins = (jobs) => jobs.flatMap((job) => [trial(job, "solo", false), trial(job, "team", true)]);

test("repeats of one job neither narrow the interval nor prove a difference", () => {
  const { figures, comparisons } = summarize(DESIGN, teamWins(Array(30).fill("a")));
  expect(figures[1].interval).toEqual(near([0.2065, 1]));
  expect(comparisonText(comparisons[0], t)).toBe(
    "m: the 100-point lead of team over solo is within the noise (p = 1.000).",
  );
});

test("a lead on six jobs is more than noise", () => {
  const { comparisons } = summarize(DESIGN, teamWins([..."abcdef"]));
  expect(comparisonText(comparisons[0], t)).toBe(
    "m: team beats solo by 100 points, which is more than noise (p = 0.031).",
  );
});

test("two models are compared in each arm, and each comparison has to clear a higher bar", () => {
  const jobs = [..."abcdef"];
  const other = jobs.flatMap((job) => DESIGN.arms.map((arm) => trial(job, arm, false, { model: "n" })));
  const { comparisons } = summarize({ ...DESIGN, models: ["m", "n"] }, [...teamWins(jobs), ...other]);
  expect(comparisons.map((one) => comparisonText(one, t))).toEqual([
    "m: the 100-point lead of team over solo is within the noise (p = 0.125).",
    "solo: m and n solved the same share, which does not show that they are equal.",
    "team: the 100-point lead of m over n is within the noise (p = 0.125).",
    "n: solo and team solved the same share, which does not show that they are equal.",
  ]);
});

test("the table gives each figure, and tokens where a price is unknown", () => {
  const unpriced = { inputTokens: 2000, outputTokens: 500, costUsd: null };
  const results = [
    ...[trial("a", "solo", true, { usage: unpriced }), trial("b", "solo", true), trial("c", "solo", false)],
    trial("a", "team", true, { claim: "verified", ms: 7000, wasTeam: true }),
    ...[trial("b", "team", false, { claim: "verified" }), trial("c", "team", false, { claim: "capped" })],
  ];
  expect(tablesOf(summarize(DESIGN, results), t)[0].rows).toEqual([
    ["", "solo", "team"],
    ["Solved", "67% (2 of 3)", "33% (1 of 3)"],
    ["95% interval", "21%–94%", "6%–79%"],
    ["Verified, but wrong", "–", "1 of 2"],
    ["Cost", "cost unknown", "$1.50"],
    ["Tokens", "4,500", "3,000"],
    ["Cost of a solved job", "2,250 tokens", "$1.50"],
    ["Time for a trial", "1.0s", "3.0s"],
    ["Formed a team", "0", "1"],
    ["Stopped at the cap", "0", "1"],
  ]);
});

test.each(["en", "zh"])("names and a check's output stay text in the page (%s)", (language) => {
  const markup = "<img src=x>";
  const design = { suite: markup, jobs: [{}], models: [markup], arms: ["solo"], repeat: 1, caps: {} };
  const results = [trial(markup, "solo", false, { model: markup, folder: markup, check: { output: markup } })];
  const page = pageOf(design, summarize(design, results), results, language);
  expect(page).toContain("&lt;img src=x&gt;");
  expect(page).not.toContain(markup);
});

test("a job is read as editors save it, and chosen by its name or a tag", async () => {
  const files = folder();
  files.write("诗/Job.YAML", "\uFEFFrequest: 写一首诗\r\ntags: Small\r\ncheck: test -f 诗.txt\r\n");
  files.write("other/job.yaml", "request: x\ncheck: y");
  files.write("notes/README.md", "not a job");
  const suite = await loadSuite(files.root);
  const chosen = (...only) => selectJobs(suite, only).map(({ name }) => name);
  expect([chosen(), chosen("small"), chosen("other")]).toEqual([["other", "诗"], ["诗"], ["other"]]);
  expect(() => chosen("smal")).toThrow("The tags are Small");
});

test("every job that cannot be read is named with its cause", async () => {
  const files = folder();
  files.write("a/job.yaml", "request: x");
  files.write("b/job.yaml", "request: x\ncheck: y\nfolowUps: [z]");
  files.write("c/job.yaml", "request: Read {{pages}}/a.html\ncheck: y");
  files.write("d/check/check.sh", "");
  files.write("e/job.yaml", "request: x\ncheck: y");
  fs.symlinkSync(files.at("d/check"), files.at("e/check"));
  await expect(loadSuite(files.root)).rejects.toThrow(
    /a: check.*\n.*b: .*followUps.*\n.*c: .*pages\/.*\n.*d: .*job.yaml does not exist.*\n.*e: check is a link/,
  );
});

test("an unfinished evaluation goes on after an earlier one was deleted", () => {
  const home = { evals: folder().root };
  const open = () => {
    const evaluation = openEvaluation(home, { suite: "s", jobs: [], arms: [], models: [], repeat: 1 });
    evaluation.close();
    fs.mkdirSync(path.dirname(evaluation.resultsFile), { recursive: true });
    return evaluation.resultsFile;
  };
  const first = open();
  fs.writeFileSync(first, "{}");
  const second = open();
  fs.rmSync(path.dirname(first), { recursive: true });
  expect(second).not.toBe(first);
  expect(open()).toBe(second);
});
