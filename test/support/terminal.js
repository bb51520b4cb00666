import { execFileSync } from "node:child_process";
import { expect, onTestFinished } from "vitest";
import { BIN } from "./world.js";

/** Runs the command in a tmux server of the test's own. */
export function terminal(w, cwd, ...args) {
  const tmux = (...words) =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", w.at("tmux"), ...words], { env: w.env, encoding: "utf8" });
  tmux(
    "new-session",
    "-d",
    "-x",
    "140",
    "-y",
    "60",
    "-c",
    cwd,
    "sh",
    "-c",
    '"$@"; echo "exit $?"; cat',
    "sh",
    process.execPath,
    BIN,
    ...args,
  );
  onTestFinished(() => tmux("kill-server"));
  return {
    text: () => tmux("capture-pane", "-p", "-J"),
    type: (...keys) => tmux("send-keys", ...keys),
    shows: (pattern) => expect.poll(() => tmux("capture-pane", "-p", "-J")).toMatch(pattern),
  };
}
