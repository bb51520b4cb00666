// Sorts the files that git does not track into work, and what a commit leaves out. Tools make folders such as
// `node_modules` also where no `.gitignore` names them. But a name is no proof, so nothing is left out by its name in a
// folder that git tracks, and where there is doubt the user is told.
import path from "node:path";
import type { Git } from "../../tools/git.ts";
import { prefixesOf, statOf } from "./files.ts";

/** What is `doubtful` is left out like what is `generated`, and is named in a notice. */
type Kind = "work" | "generated" | "doubtful";

const ALWAYS_GENERATED = new Set([
  ...[".hg", ".svn", ".DS_Store", ".gradle", ".next"],
  ...["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox"],
]);

/** These are generated if a tool has left one of its marks. */
const MARKED = new Map<string, { marks: string[]; otherwise: Kind }>([
  ["venv", { marks: ["pyvenv.cfg", "conda-meta"], otherwise: "work" }],
  [".venv", { marks: ["pyvenv.cfg", "conda-meta"], otherwise: "doubtful" }],
  ["node_modules", { marks: ["../package.json"], otherwise: "doubtful" }],
  [".cache", { marks: ["CACHEDIR.TAG"], otherwise: "doubtful" }],
]);

/** What a crash leaves of an atomic write. */
const TEMP_FILE = /\.tmp-[0-9a-f]{16}$/;

interface Sorted {
  file: string;
  kind: Kind;
  /** The folder whose name decided the kind, or else the file. */
  because: string;
}

/** One look at the files: it keeps what it has listed, so it must not be used after they may have changed. */
export class Untracked {
  private readonly kinds = new Map<string, Promise<Kind>>();
  private notIgnored: Promise<Sorted[]> | undefined;

  /** `base` is the commit that says which folders are tracked. An empty submodule has none. */
  constructor(
    private readonly git: Git,
    private readonly root: string,
    private readonly base: string | undefined,
  ) {}

  /** A folder in the result is a nested repository. */
  async work(): Promise<string[]> {
    return filesOf(await this.listNotIgnored(), "work");
  }

  /** Includes what git ignores. Only the names below an output can leave a file out. */
  async inOutputs(outputs: string[]): Promise<string[]> {
    if (outputs.length === 0) return [];
    return filesOf(await this.list(["--", ...outputs], new Set(outputs.flatMap(prefixesOf))), "work");
  }

  /** What a commit leaves out and a user might miss. */
  async leftOut(): Promise<string[]> {
    const ignored = await this.list(["--ignored", "--directory", "--exclude-standard"]);
    const doubtful = [...ignored, ...(await this.listNotIgnored())].flatMap(({ kind, because }) =>
      kind === "doubtful" ? because : [],
    );
    return [...new Set([...filesOf(ignored, "work"), ...doubtful])];
  }

  private listNotIgnored(): Promise<Sorted[]> {
    this.notIgnored ??= this.list(["--exclude-standard"]);
    return this.notIgnored;
  }

  private async list(flags: string[], wanted = new Set<string>()): Promise<Sorted[]> {
    const sorted: Sorted[] = [];
    for (const file of await this.git.list("ls-files", "-z", "--others", ...flags))
      sorted.push(await this.sort(file, wanted));
    return sorted;
  }

  private async sort(file: string, wanted: Set<string>): Promise<Sorted> {
    for (const prefix of prefixesOf(file)) {
      const name = path.posix.basename(prefix);
      if (wanted.has(prefix) || !(ALWAYS_GENERATED.has(name) || MARKED.has(name))) continue;
      const deciding = this.kinds.get(prefix) ?? this.kindOf(prefix);
      this.kinds.set(prefix, deciding);
      const kind = await deciding;
      if (kind !== "work") return { file, kind, because: prefix === file ? file : `${prefix}/` };
    }
    return { file, kind: TEMP_FILE.test(file) ? "generated" : "work", because: file };
  }

  private async kindOf(folder: string): Promise<Kind> {
    if (this.base && (await this.git.run("ls-tree", this.base, "--", folder))) return "work";
    const rule = MARKED.get(path.posix.basename(folder));
    return !rule || rule.marks.some((mark) => statOf(this.root, folder, mark)) ? "generated" : rule.otherwise;
  }
}

const filesOf = (sorted: Sorted[], wanted: Kind) => sorted.flatMap(({ file, kind }) => (kind === wanted ? file : []));
