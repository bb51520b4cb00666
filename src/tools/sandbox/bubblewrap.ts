// Enforces a file policy on Linux. The sandbox library sets up the network, the namespaces and the system-call filter,
// but its mounts will not do: it drops a path that has `[`, `]`, `*` or `?` in it, leaves a hidden folder writable, and
// mounts a readable folder over a writable one inside it.

import fs from "node:fs";
import path from "node:path";
import { shellQuoted } from "../shell/shell-quote.ts";
import { type FilePolicy, modeOf, type Rules, withAncestors } from "./rules.ts";

/** The library's arguments that follow its own mounts. */
const AFTER_MOUNTS = " --dev /dev --unshare-pid ";
const OWN_NETWORK = " --unshare-net ";

/**
 * The library's sandbox without its system-call filter, which forbids the Unix socket that Chrome cannot start without.
 * A page has no way to open such a socket.
 */
export const BROWSER_LINE = `bwrap --new-session --die-with-parent --ro-bind / /${AFTER_MOUNTS}--unshare-user --cap-drop ALL --proc /proc -- "$@"`;

/** Leaves the library's command line in the network that it is started in. */
export function withoutOwnNetwork(commandLine: string): string {
  if (!commandLine.includes(OWN_NETWORK)) throw new Error("the sandbox library's command line makes no network");
  return commandLine.replace(OWN_NETWORK, " ");
}

const isFolder = (file: string) => fs.statSync(file, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** The writable folders above a protected path. Renaming one would free that path's name for a new file. */
function foldersToPin(rules: Rules): Set<string> {
  const guarded = [...rules].filter(([, mode]) => mode !== "write");
  const above = guarded.flatMap(([file]) => withAncestors(path.dirname(file)));
  return new Set(above.filter((folder) => !rules.has(folder) && modeOf(rules, folder) === "write").sort());
}

function mountArguments({ rules, links }: Pick<FilePolicy, "rules" | "links">): string[] {
  const emptied: string[] = [];
  // Sorted, a folder comes before all that is in it.
  const mounts = [...rules.keys()].sort().flatMap((file) => {
    const mode = rules.get(file);
    if (mode !== "hidden") return [mode === "write" ? "--bind-try" : "--ro-bind-try", file, file];
    if (!isFolder(file)) return ["--ro-bind", "/dev/null", file];
    emptied.push(file);
    return ["--tmpfs", file];
  });
  return [
    // A mount point cannot be renamed, even when a later mount covers it. Covered, it is no boundary for `mv` or `ln`.
    ...[...foldersToPin(rules)].flatMap((folder) => ["--ro-bind-try", folder, folder]),
    ...mounts,
    ...[...links].flatMap(([link, target]) => ["--symlink", target, link]),
    // Otherwise a write there would succeed, and be gone with the command.
    ...emptied.flatMap((folder) => ["--remount-ro", folder]),
  ];
}

/** Adds the policy's mounts to the library's command line. They go through `argumentsFile`, since there may be many. */
export function withMounts(commandLine: string, policy: FilePolicy, argumentsFile: string): string {
  if (!commandLine.includes(AFTER_MOUNTS))
    throw new Error("the sandbox library's command line has no place for mounts");
  fs.writeFileSync(
    argumentsFile,
    mountArguments(policy)
      .map((word) => `${word}\0`)
      .join(""),
  );
  return `exec ${commandLine.replace(AFTER_MOUNTS, ` --args 9${AFTER_MOUNTS}`)} 9<${shellQuoted(argumentsFile)}`;
}
