import os from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    // The built library is loaded as a program would load it.
    server: { deps: { external: [/\/dist\//] } },
    // The tests mostly wait for processes. These limits only catch a hang.
    maxWorkers: os.availableParallelism() + 1,
    testTimeout: 90_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
  },
});
