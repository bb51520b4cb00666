// The files that a project really made, changed or deleted. The history says which, not the agents.
import { dotGitOf, fromRaw, type TaskStep } from "../history/file-state.ts";
import type { ChangedFile, ChangeKind } from "../history/patch.ts";
import type { Plan } from "./plan/schema.ts";

export interface Deliverable {
  id: string;
  type: string;
  /** Relative to the project's directory, with forward slashes. */
  path: string;
  /** Unknown for work that was done before there was a history. */
  change?: ChangeKind | undefined;
  isLost?: true | undefined;
  /** The tasks that have changed it, if the history knows. Used to derive the project's outcome, and never shown. */
  taskIds?: string[] | undefined;
}

const TYPES: [string, RegExp][] = [
  ["repository", /\.git\/$/],
  ["folder", /\/$/],
  ["test", /(^|\/)(tests?\/|test_)|[._](test|spec)\.\w+$/i],
  ["doc", /\.(md|txt|rst|pdf|docx?|html?)$/i],
  ["data", /\.(json|ya?ml|toml|csv|tsv|xlsx?|xml)$/i],
  ["image", /\.(png|jpe?g|gif|svg|webp)$/i],
  ["code", /\.([cm]?[jt]sx?|py|go|rs|java|kt|swift|rb|php|c|h|cpp|cs|sh|sql|css|vue)$/i],
];

/** Returns the tasks that have changed a file, or anything in a folder such as `.git/`. */
export function authorsIn(steps: TaskStep[]): (file: string) => string[] | undefined {
  const authors = new Map<string, Set<string>>();
  for (const { taskId, changes } of steps)
    for (const { path } of changes) {
      const file = fromRaw(dotGitOf(path) ?? path);
      authors.set(file, (authors.get(file) ?? new Set()).add(taskId));
    }
  return (file) => {
    const taskIds = authors.get(file.replace(/\/$/, ""));
    return taskIds && [...taskIds];
  };
}

/** A plan may write a deliverable's path with `./` or `<repo>/` in front. */
export const declaredPathOf = (written: string | undefined) => written?.replace(/^(<repo>|\.)\//, "");

/** A file that the plan expected keeps the id and type given there. */
export function deliverablesOf(
  files: (ChangedFile & Pick<Deliverable, "taskIds">)[],
  declared: Plan["deliverables"] = [],
  earlier: Deliverable[] = [],
): Deliverable[] {
  const expected = new Map(declared.map((item) => [declaredPathOf(item.path), item]));
  const unrecorded = earlier.filter(({ change }) => !change);
  const latest = new Map([...unrecorded, ...files].map((file) => [file.path, file]));
  return [...latest.keys()].sort().map((path) => ({
    id: expected.get(path)?.id ?? path,
    type: expected.get(path)?.type ?? TYPES.find(([, pattern]) => pattern.test(path))?.[0] ?? "file",
    path,
    change: latest.get(path)?.change,
    isLost: latest.get(path)?.isLost,
    taskIds: latest.get(path)?.taskIds,
  }));
}
