import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/agents/*.real.js"],
    globalSetup: ["test/support/fast-node.js", "test/support/template-store.js"],
    maxWorkers: 3,
    // The tests mostly wait for processes. These limits only catch a hang.
    testTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 20 } },
  },
});
