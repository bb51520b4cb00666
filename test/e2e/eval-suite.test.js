// The jobs that come with Muster are sound: each check fails on the starting files, and passes on the solution.
import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { withSuiteClosed } from "../../src/eval/containment.ts";
import { HiddenChecks } from "../../src/eval/hidden-check.ts";
import { loadSuite, STANDARD_SUITE } from "../../src/eval/suite.ts";
import { messagesIn } from "../../src/i18n/messages.ts";
import { needsSandbox } from "../support/sandbox.js";
import { folder } from "../support/world.js";

test("each standard job has a solution, and a check that tells it from the starting files", async (context) => {
  needsSandbox(context);
  const suite = fs.existsSync(STANDARD_SUITE) ? await loadSuite("standard") : { dir: STANDARD_SUITE, jobs: [] };
  const config = withSuiteClosed(await loadConfig({ PATH: process.env.PATH, HOME: folder().root }), suite);
  const checks = await HiddenChecks.open(config, context.signal);
  onTestFinished(() => checks.close());
  for (const job of suite.jobs) {
    expect.soft(job.folders.solution, job.name).toBeDefined();
    expect.soft((await checks.validate(job))?.(messagesIn()), job.name).toBeUndefined();
  }
}, 300_000);
