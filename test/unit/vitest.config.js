// `npm run test:unit`. The main config runs these files too, but first starts PostgreSQL, and needs a build for that.
import os from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/unit/*.test.js"],
    // Loading src/ anew for each file would add half to the time.
    isolate: false,
    maxWorkers: os.availableParallelism(),
    // This limit only catches a hang.
    testTimeout: 90_000,
  },
});
