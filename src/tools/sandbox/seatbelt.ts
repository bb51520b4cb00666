// Enforces a file policy on macOS, where the sandbox library writes the profile.
import fs from "node:fs";
import path from "node:path";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { type FilePolicy, modeOf, pathsWith, type Rules } from "./rules.ts";

/** The library reads `[`, `]`, `*` and `?` as a pattern and has no escape, so each becomes `?`, which matches it. */
function patternsFor(file: string): string[] {
  const pattern = file.replace(/[[\]*?]/g, "?");
  return pattern.includes("?") ? [pattern, `${pattern}/**/*`] : [file];
}

/** A denial inside a writable folder allows no exception, so a folder that has one is replaced by its other entries. */
function deniedFor(hidden: string, rules: Rules): string[] {
  const hasException = [...rules].some(([file, mode]) => mode === "write" && path.dirname(file) === hidden);
  if (!hasException || modeOf(rules, path.dirname(hidden)) !== "write") return [hidden];
  return fs
    .readdirSync(hidden)
    .map((name) => path.join(hidden, name))
    .filter((entry) => !rules.has(entry));
}

export function seatbeltFilesystem({ rules, links, reserved }: FilePolicy): SandboxRuntimeConfig["filesystem"] {
  const [hidden, read, write] = [pathsWith(rules, "hidden"), pathsWith(rules, "read"), pathsWith(rules, "write")];
  const denied = (file: string) => (hidden.includes(file) ? deniedFor(file, rules) : file);
  // Seatbelt lets a denial win over all that is below it, so only those inside a writable folder are passed.
  const unwritable = [...hidden, ...read].filter((file) => modeOf(rules, path.dirname(file)) === "write");
  return {
    denyRead: hidden.flatMap(denied).flatMap(patternsFor),
    allowRead: [...read, ...write, ...links.keys()].flatMap(patternsFor),
    allowWrite: write.flatMap(patternsFor),
    denyWrite: [...unwritable.flatMap(denied), ...reserved].flatMap(patternsFor),
  };
}
