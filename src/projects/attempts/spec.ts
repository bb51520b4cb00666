// What an attempt has to do besides answer. It is fixed when the attempt starts, and stored with its session.
import path from "node:path";
import type { Config } from "../../config/config.ts";
import type { SessionSettings } from "../../sessions/store/sessions.ts";
import { submodulesEnvOf, submodulesFolderOf } from "../git/submodule-setup.ts";
import type { Assignment } from "../git/worktree.ts";
import { stateFileOf } from "../git/worktree-state.ts";
import { worktreeOf } from "../git/worktrees.ts";
import { itemText, type Source, sourceFor } from "../scheduler/for-each.ts";
import type { Node } from "../scheduler/graph.ts";
import type { Project } from "../store.ts";

export interface AttemptSpec {
  outputs: string[];
  verify: string[];
  outputSchema: unknown;
  lists: Source[];
  /** The command that does the work, in place of the agent. */
  run: string | undefined;
  repeatable: boolean;
  worktree: (Assignment & { setup: string[] }) | undefined;
}

const MAX_SUBJECT_CHARS = 72;

/** When a command's attempts are used up, its fallback is an agent. */
export const commandOf = ({ task, state }: Node): string | undefined => (state.onFallback ? undefined : task.run);

/** The arrays that later tasks will look for in its result, where no schema says what that is to be. */
export const listsOwedBy = ({ task, dependants }: Node): Source[] =>
  task.outputSchema === undefined
    ? dependants.flatMap((node) => sourceFor(node.task) ?? []).filter(({ taskId }) => taskId === task.id)
    : [];

export function attemptSettings(config: Config, project: Project, node: Node): Partial<SessionSettings> {
  const { id, description, outputs = [], verify = [], outputSchema, repeatable = false, itemOf } = node.task;
  const run = commandOf(node);
  const env = itemOf && { MUSTER_ITEM: itemText(itemOf.value) };
  const lists = listsOwedBy(node);
  const checks = { outputs, verify, outputSchema, lists, run, repeatable };
  const { isolation } = project.settings;
  if (!isolation) {
    const hasDuty = run !== undefined || outputSchema !== undefined || [outputs, verify, lists].flat().length > 0;
    return { attempt: hasDuty ? { ...checks, worktree: undefined } : undefined, environment: env && { env } };
  }
  const root = worktreeOf(config.home, project.id, id);
  const title = config.secrets.mask(`${id}: ${description || node.task.run}`).replace(/[\s\p{Cc}]+/gu, " ");
  const worktree = {
    root,
    subject: [...title].slice(0, MAX_SUBJECT_CHARS).join("").trim(),
    outputs: outputs.map((file) => path.posix.join(isolation.prefix, file)),
    setup: project.fields.setup ?? [],
  };
  return {
    attempt: { ...checks, worktree },
    environment: {
      dir: path.join(root, isolation.prefix),
      filledStamp: stateFileOf(root),
      alsoReadable: root,
      alsoWritable: [submodulesFolderOf(root)],
      env: { ...env, ...submodulesEnvOf(root) },
    },
  };
}
