// Which tasks' checks the later changes have outdated, and whose those changes were.
import path from "node:path";
import { fromRaw, isFolder, type TaskStep } from "../../history/file-state.ts";
import { scanOf } from "../../history/record/scan.ts";
import { isPast, type Node } from "../scheduler/graph.ts";

const PROSE = /\.(md|txt|rst|pdf|docx?)$/i;

const checkedAtOf = ({ state }: Node) =>
  state.proof?.checkedAt ?? { from: state.startedAt ?? 0, to: state.completedAt ?? 0, commit: undefined };

/** When anyone last made, changed or removed a file. To remove one changes its folder. */
export async function lastChangeIn(dir: string, signal: AbortSignal): Promise<number> {
  const { root, found } = await scanOf(dir, signal);
  return Math.floor([...found.values()].reduce((last, { ctimeMs }) => Math.max(last, ctimeMs), root?.ctimeMs ?? 0));
}

export class LaterChanges {
  /** The tasks that have changed files, the one that ended last first. */
  private readonly authors: { node: Node; files: string[] }[];

  constructor(nodes: Node[], steps: TaskStep[]) {
    const files = new Map<string, string[]>();
    for (const { taskId, changes } of steps) {
      const names = changes.flatMap(({ path, before, after }) => (isFolder(before ?? after) ? [] : fromRaw(path)));
      files.set(taskId, (files.get(taskId) ?? []).concat(names));
    }
    this.authors = nodes
      .flatMap((node) => (files.has(node.task.id) ? [{ node, files: files.get(node.task.id) ?? [] }] : []))
      .sort((a, b) => (b.node.state.completedAt ?? 0) - (a.node.state.completedAt ?? 0));
  }

  /** `now` is the branch's tip, or the time of the directory's last change. */
  haveOutdated(owner: Node, now: string | number): boolean {
    const { from, to, commit } = checkedAtOf(owner);
    if (typeof now === "string") return commit !== now;
    // Another task may have been at work while the checks ran.
    return now > to || (this.authors.find(({ node }) => node !== owner)?.node.state.completedAt ?? 0) > from;
  }

  /** Those who changed a file that the failure names. If none did, those who changed more than prose, or else all. */
  suspectsFor(owner: Node, failure: string): Node[] {
    const { from } = checkedAtOf(owner);
    const later = this.authors.filter(
      ({ node }) => node !== owner && !isPast(node) && (node.state.completedAt ?? 0) > from,
    );
    const isOwn = (file: string) =>
      [file, path.posix.dirname(file)].some((one) => owner.task.outputs?.includes(one)) ||
      failure.includes(path.posix.basename(file));
    const having = (test: (file: string) => boolean) => later.filter(({ files }) => files.some(test));
    const likeliest = [having(isOwn), having((file) => !PROSE.test(file)), later].find((some) => some.length > 0);
    return (likeliest ?? []).map(({ node }) => node);
  }
}
