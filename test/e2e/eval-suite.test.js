// The jobs that come with Muster are sound: each check fails on the starting files, and passes on the solution.
import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { withSuiteClosed } from "../../src/eval/containment.ts";
import { HiddenChecks } from "../../src/eval/hidden-check.ts";
import { loadSuite } from "../../src/eval/suite.ts";
import { messagesIn } from "../../src/i18n/messages.ts";
import { needsSandbox } from "../support/sandbox.js";
import { folder } from "../support/world.js";

test("the standard suite has each kind of job in both languages, and eight small jobs", async () => {
  const { jobs } = await loadSuite("standard");
  const tagged = (...tags) => jobs.filter((job) => tags.every((tag) => job.tags.includes(tag)));
  expect(jobs).toHaveLength(25);
  expect(tagged("small")).toHaveLength(8);
  for (const kind of ["bug-fix", "feature", "split", "steps", "documents", "research"]) {
    for (const language of ["en", "zh"]) expect(tagged(kind, language), `${kind}, ${language}`).not.toEqual([]);
  }
});

// A job has to be whole in its own folder, so that it can be copied and hidden.
test.each(["code.mjs", "answers.mjs"])("the jobs' copies of check/%s are the same", async (name) => {
  const files = (await loadSuite("standard")).jobs.map(({ folders }) => `${folders.check}/${name}`);
  const texts = files.filter((file) => fs.existsSync(file)).map((file) => fs.readFileSync(file, "utf8"));
  expect(new Set(texts).size).toBe(1);
});

test("each standard job has a solution, and a check that tells it from the starting files", async (context) => {
  needsSandbox(context);
  const suite = await loadSuite("standard");
  const config = withSuiteClosed(await loadConfig({ PATH: process.env.PATH, HOME: folder().root }), suite);
  const checks = await HiddenChecks.open(config, context.signal);
  onTestFinished(() => checks.close());
  for (const job of suite.jobs) {
    expect.soft(job.folders.solution, job.name).toBeDefined();
    expect.soft((await checks.validate(job))?.(messagesIn()), job.name).toBeUndefined();
  }
}, 300_000);
