// Works out which of the sandbox's rules a command ran into. The system reports none: to a command, a hidden file is
// just missing. So this goes by the paths in the command and in its error messages.
import path from "node:path";
import { type Access, isGitDir, isGrantable, isWithin } from "../access.ts";
import type { Refusal } from "../refusal.ts";
import { existingRealPath } from "./inspect.ts";
import { modeOf, type Rules } from "./rules.ts";

const WRITE_ERROR = /read-only file system|resource busy|not permitted|EROFS|EBUSY|EPERM|只读文件系统|资源忙/i;
const READ_ERROR =
  /no such|not (be )?found|not exist|not a git repo|cannot|can't|couldn't|could not|unable|denied|ENOENT|没有那个/i;
/** Seatbelt gives this one error for reads and writes alike. */
const EITHER_ERROR = /not permitted|EPERM/i;
const MAX_LINES = 50;
const MAX_LINE_CHARS = 2000;
const MAX_NAMED = 5;

export interface Finished {
  command: string;
  output: string;
  access: Access;
  rules: Rules;
  /** The git directories of the repository around the run's directory. */
  gitDirs: string[];
}

/** The existing files that a line may name: in quotes, between colons, or as a word. */
function filesIn(line: string, { dir, userHome }: Access): string[] {
  const words = [/['"‘`]([^'"’`]+)/g, /(?:^|: )([^:]+)/g, /((?:\\ |[^\s'"`:;,|&<>()=])+)/g].flatMap((pattern) =>
    [...line.matchAll(pattern)].map(([, word = ""]) => word.replaceAll("\\ ", " ")),
  );
  const expanded = words.map((word) => word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => userHome));
  return [...new Set(expanded)].flatMap((word) => existingRealPath(path.resolve(dir, word)) ?? []);
}

const linesOf = (text: string, pattern: RegExp) =>
  text
    .split("\n")
    .filter((line) => line.length <= MAX_LINE_CHARS && pattern.test(line))
    .slice(-MAX_LINES);

function hiddenFiles({ command, output, access, rules }: Finished): string[] {
  const named = (lines: string[]) => lines.flatMap((line) => filesIn(line, access));
  const written = named(linesOf(output, WRITE_ERROR).filter((line) => !EITHER_ERROR.test(line)));
  return named([...linesOf(command, /\//), ...linesOf(output, READ_ERROR), ...linesOf(output, EITHER_ERROR)]).filter(
    (file) => modeOf(rules, file) === "hidden" && !written.includes(file) && isGrantable(access, file),
  );
}

export function refusalsOf(finished: Finished): Refusal[] {
  const { output, access, gitDirs } = finished;
  const { irreplaceable } = access;
  const failedWrites = linesOf(output, WRITE_ERROR);
  const written = failedWrites.flatMap((line) => filesIn(line, access));
  const hitAmong = (files: string[]) => {
    const exactly = files.filter((file) => written.some((one) => isWithin(file, one)));
    const above = written.filter((one) => !isWithin(one, access.dir));
    const byFolder = files.filter((file) => above.some((one) => isWithin(one, file)));
    // The command may have changed its directory, and then only the name tells.
    const byName = files.filter((file) => failedWrites.some((line) => line.includes(path.basename(file))));
    return [exactly, byFolder, byName].find((hit) => hit.length > 0) ?? [];
  };
  const isRepository = (file: string) => path.basename(file) === ".git" || isGitDir(file);
  const repositories = access.allowGit ? [] : [...irreplaceable.filter(isRepository), ...gitDirs];
  const files = hitAmong(irreplaceable.filter((file) => !isRepository(file)));
  const isProtected = (file: string) => access.protects?.(path.relative(access.dir, file)) ?? false;
  const refusals: Refusal[] = [
    { kind: "read", names: hiddenFiles(finished) },
    { kind: access.isTaskWorktree ? "worktree" : "git", names: hitAmong(repositories) },
    { kind: "large", names: files.filter((file) => !isProtected(file)) },
    { kind: "protected", names: files.filter(isProtected) },
  ];
  return refusals
    .map(({ kind, names }) => ({ kind, names: [...new Set(names)].slice(0, MAX_NAMED) }))
    .filter(({ names }) => names.length > 0);
}
