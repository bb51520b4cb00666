// Enforces a file policy on macOS, where the sandbox library writes the profile.
import path from "node:path";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { type FilePolicy, modeOf, pathsWith } from "./rules.ts";

/** The library reads `[`, `]`, `*` and `?` as a pattern and has no escape, so each becomes `?`, which matches it. */
function patternsFor(file: string): string[] {
  const pattern = file.replace(/[[\]*?]/g, "?");
  return pattern.includes("?") ? [pattern, `${pattern}/**/*`] : [file];
}

export function seatbeltFilesystem({ rules, links, reserved }: FilePolicy): SandboxRuntimeConfig["filesystem"] {
  const [hidden, read, write] = [pathsWith(rules, "hidden"), pathsWith(rules, "read"), pathsWith(rules, "write")];
  // Seatbelt lets a denial win over all that is below it, so only those inside a writable folder are passed.
  const unwritable = [...hidden, ...read].filter((file) => modeOf(rules, path.dirname(file)) === "write");
  return {
    denyRead: hidden.flatMap(patternsFor),
    allowRead: [...read, ...write, ...links.keys()].flatMap(patternsFor),
    allowWrite: write.flatMap(patternsFor),
    denyWrite: [...unwritable, ...reserved].flatMap(patternsFor),
  };
}
