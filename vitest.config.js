import os from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { postgresBin } from "./test/support/postgres.js";

/** The engine's own suites, which run on both stores. */
const ENGINE =
  "projects,planning,checks,for-each,reopening,worktrees,subagents,races,caps,crashes,slash,talk,faults,cron,provider-outages,default-limits,requests,containment,upgrade,undo,delivery,proof,web-search,inputs,questions,follow-ups,templates,channel-work,escalation,candidates";

const shared = {
  // The built library is loaded as a program would load it.
  server: { deps: { external: [/\/dist\//] } },
  // The tests mostly wait for processes. These limits only catch a hang.
  testTimeout: 90_000,
  hookTimeout: 90_000,
  expect: { poll: { timeout: 30_000, interval: 60 } },
};

/** The code of an end-to-end test is seldom hot enough to repay V8's optimising compiler. */
const endToEnd = { ...shared, execArgv: ["--no-opt", "--min-semi-space-size=16"] };

/** Vitest starts with the largest files. These are small and take long, so they would end up running alone. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) =>
      /(sweep|chaos|cli|outages|upgrade|outside-\w+|plan-limits|requests)\.test/.test(moduleId);
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

/** `npm run soak` sets the mode. */
export default defineConfig(({ mode }) => ({
  test: {
    globalSetup: ["fast-node", "template-store", "shared-postgres", "bundle-acp-agent"].map(
      (name) => `test/support/${name}.js`,
    ),
    sequence: { sequencer: LongestFirst },
    maxWorkers: os.availableParallelism() + 1,
    projects: [
      // As in test/unit/vitest.config.js, these files share their modules.
      { test: { ...shared, name: "unit", include: mode === "soak" ? [] : ["test/unit/*.test.js"], isolate: false } },
      {
        test: {
          ...endToEnd,
          name: "sqlite",
          include: [mode === "soak" ? "test/soak.js" : "test/**/*.test.js"],
          exclude: ["test/unit/**"],
        },
      },
      {
        test: {
          ...endToEnd,
          name: "postgres",
          include: postgresBin() && mode !== "soak" ? [`test/e2e/{${ENGINE}}.test.js`] : [],
          env: { MUSTER_TEST_STORE: "postgres" },
        },
      },
    ],
  },
}));
