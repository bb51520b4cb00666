// What a run was kept from. The model and the user are both told, with the flag that would allow it.

import { prompt } from "../assets.ts";
import type { LocalizedText } from "../i18n/messages.ts";
import type { Grants } from "../sessions/setup/grants.ts";
import { shellQuoted } from "./shell/shell-quote.ts";
import type { Tool } from "./tool.ts";

export interface Refusal {
  /** No flag opens `worktree`, the repository of a task's worktree, nor what a task has `protected`. */
  kind: "network" | "read" | "git" | "worktree" | "large" | "protected";
  /** Hosts, or real paths. */
  names: string[];
}

const readFlags = (files: string[]) => files.map((file) => `--allow-read ${shellQuoted(file)}`).join(" ");

export const noteOn = ({ kind, names }: Refusal): string =>
  prompt(`tool/${kind}-refused`, { names: names.join(kind === "network" ? " " : ", "), flags: readFlags(names) });

/** `undefined` if there is nothing that the user could allow. */
export function noticeOn({ kind, names }: Refusal): LocalizedText | undefined {
  if (kind === "worktree" || kind === "protected") return undefined;
  return (t) => (kind === "read" ? t.sandbox.refused.read(names, readFlags(names)) : t.sandbox.refused[kind](names));
}

export function grantFor({ kind, names }: Refusal): Grants {
  const grants = {
    network: { allowNet: names },
    read: { allowRead: names },
    git: { allowGit: true },
    large: { allowLarge: true },
  };
  return kind === "worktree" || kind === "protected" ? {} : grants[kind];
}

/** Thrown by a file tool. The message is for the model. */
export class RefusedError extends Error {
  constructor(
    readonly refusal: Refusal,
    message = noteOn(refusal),
  ) {
    super(message);
  }
}

/** Makes a file tool tell the user of its refusals, as a command does. */
export function withRefusalNotices(tool: Tool): Tool {
  if (tool.group !== "fs") return tool;
  return {
    ...tool,
    prepare(input) {
      const prepared = tool.prepare(input);
      if ("problem" in prepared) return prepared;
      return {
        run: (context) =>
          prepared.run(context).catch(async (error) => {
            if (error instanceof RefusedError) await context.shell.report([error.refusal]);
            throw error;
          }),
      };
    },
  };
}
