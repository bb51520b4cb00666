// Vitest's global set-up: prepares Node for the thousands of short Muster processes that the tests start.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** Most of these processes live for a second, too short to gain from V8's optimising compilers and other threads. */
const SHORT_LIVED = [
  "--no-opt",
  "--liftoff-only",
  "--single-threaded-gc",
  "--min-semi-space-size=48",
  "--max-semi-space-size=48",
  "--initial-old-space-size=256",
  "--no-verify-snapshot-checksum",
  "--no-rehash-snapshot",
];

/**
 * V8 rejects bytecode that was saved under other flags, both Muster's and that of Node's own modules. So both are saved
 * again, the latter in a start-up snapshot. A second snapshot also holds Muster's modules, which take 0.1 s to load.
 */
export default function setUp(project) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-node-"));
  const node = (...args) => execFileSync(process.execPath, args, { env: {} });
  function snapshotOf(script) {
    const flags = [...SHORT_LIVED, "--snapshot-blob", path.join(folder, `${path.basename(script)}.blob`)];
    node(...flags, "--no-warnings", "--build-snapshot", script);
    return flags;
  }
  const empty = path.join(folder, "empty.cjs");
  fs.writeFileSync(empty, "");
  const plain = snapshotOf(empty);
  node(...plain, "scripts/write-code-cache.js");
  project.provide("nodeFlags", { plain, preloaded: snapshotOf("test/support/preload-muster.cjs") });
  return () => fs.rmSync(folder, { recursive: true });
}
