// What a sandboxed command may do with each path, in a form that both operating systems can enforce.
import path from "node:path";

export type Mode = "hidden" | "read" | "write";

/** By real path, which is a name and never a pattern. The nearest rule at or above a path decides. */
export type Rules = Map<string, Mode>;

export interface FilePolicy {
  rules: Rules;
  /** Symbolic links in hidden folders that lead to what is readable, each with its target. */
  links: Map<string, string>;
  /** Paths that may not be created, although their folder is writable. */
  reserved: string[];
}

/** The path, and then each folder above it. */
export function withAncestors(file: string): string[] {
  const parent = path.dirname(file);
  return parent === file ? [file] : [file, ...withAncestors(parent)];
}

export function modeOf(rules: Rules, file: string): Mode {
  const parent = path.dirname(file);
  return rules.get(file) ?? (parent === file ? "read" : modeOf(rules, parent));
}

export const pathsWith = (rules: Rules, wanted: Mode): string[] =>
  [...rules].flatMap(([file, mode]) => (mode === wanted ? [file] : []));
