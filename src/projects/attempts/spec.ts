// What an attempt has to do besides answer. It is fixed when the attempt starts, and stored with its session.

import path from "node:path";
import type { Config } from "../../config/config.ts";
import type { SessionSettings } from "../../sessions/store/sessions.ts";
import { commitMessageOf } from "../git/commit-message.ts";
import { packageCacheOf } from "../git/package-cache.ts";
import type { Isolation } from "../git/repository.ts";
import { submodulesEnvOf, submodulesFolderOf } from "../git/submodule-setup.ts";
import type { Assignment } from "../git/worktree.ts";
import { stateFileOf } from "../git/worktree-state.ts";
import { worktreeOf } from "../git/worktrees.ts";
import { inputEnvOf } from "../plan/input-values.ts";
import { itemText, type Source, sourceFor } from "../scheduler/for-each.ts";
import type { Node } from "../scheduler/graph.ts";
import type { Project } from "../store.ts";
import { worktreeNameOf } from "./candidates.ts";

export interface AttemptSpec {
  outputs: string[];
  verify: string[];
  outputSchema: unknown;
  lists: Source[];
  /** The command that does the work, in place of the agent. */
  run: string | undefined;
  repeatable: boolean;
  failsFirst?: boolean | undefined;
  cites?: boolean | undefined;
  /** So it could weaken a test that another task relies on. */
  planHasVerify?: boolean | undefined;
  /** It has to end with a verdict. */
  review?: "of-tasks" | "last" | undefined;
  /** Which of several runs at the same attempt it is, from 1. */
  candidate?: number | undefined;
  worktree: (Assignment & { setup: string[] }) | undefined;
}

/** When a command's attempts are used up, its fallback is an agent. */
export const commandOf = ({ task, state }: Node): string | undefined => (state.onFallback ? undefined : task.run);

/** The arrays that later tasks will look for in its result, where no schema says what that is to be. */
export const listsOwedBy = ({ task, dependants }: Node): Source[] =>
  task.outputSchema === undefined
    ? dependants.flatMap((node) => sourceFor(node.task) ?? []).filter(({ taskId }) => taskId === task.id)
    : [];

export const itemEnvOf = ({ task }: Node) => task.itemOf && { MUSTER_ITEM: itemText(task.itemOf.value) };

/** What the plan adds to the environment of a task's commands. */
export function taskEnvOf({ fields }: Project, node: Node): Record<string, string> | undefined {
  const [inputs, item] = [inputEnvOf(fields), itemEnvOf(node)];
  return (inputs ?? item) && { ...inputs, ...item };
}

/** For a session that works in the worktree at `root`. */
export const worktreeEnvironmentOf = (
  root: string,
  { prefix }: Isolation,
  env: Record<string, string> | undefined,
) => ({
  dir: path.join(root, prefix),
  filledStamp: stateFileOf(root),
  alsoReadable: root,
  alsoWritable: [submodulesFolderOf(root), packageCacheOf(root)],
  env: { ...env, ...submodulesEnvOf(root), MUSTER_PACKAGE_CACHE: packageCacheOf(root) },
});

export function attemptSettings(
  config: Config,
  project: Project,
  node: Node,
  candidate?: number,
): Partial<SessionSettings> {
  const { id, description, outputs = [], verify = [], outputSchema, repeatable = false, failsFirst, cites } = node.task;
  const [run, env, lists] = [commandOf(node), taskEnvOf(project, node), listsOwedBy(node)];
  const protect = node.task.protect?.length ? node.task.protect : undefined;
  const review = node.task.isLastReview
    ? ("last" as const)
    : node.task.reviews?.length
      ? ("of-tasks" as const)
      : undefined;
  const planHasVerify = project.graph.hasVerify || undefined;
  const checks = { outputs, verify, outputSchema, lists, run, repeatable, failsFirst, cites, planHasVerify, review };
  const { isolation } = project.settings;
  if (!isolation) {
    const hasDuty =
      [run, protect, review, cites, planHasVerify].some(Boolean) ||
      outputSchema !== undefined ||
      [outputs, verify, lists].flat().length > 0;
    const isReadOnly = review === "last" || undefined;
    return {
      attempt: hasDuty ? { ...checks, worktree: undefined } : undefined,
      environment: (env ?? protect ?? isReadOnly) && { env, protect, isReadOnly },
      toolRestrictions: isReadOnly && [{ deny: ["write", "edit", "sessions_spawn"] }],
    };
  }
  const root = worktreeOf(config.home, project.id, worktreeNameOf(id, candidate));
  const worktree = {
    root,
    subject: commitMessageOf(config.secrets.mask(description || node.task.run || id), id),
    outputs: outputs.map((file) => path.posix.join(isolation.prefix, file)),
    setup: project.fields.setup ?? [],
  };
  return {
    attempt: { ...checks, worktree, candidate },
    environment: { ...worktreeEnvironmentOf(root, isolation, env), protect },
    toolRestrictions: review === "last" ? [{ deny: ["sessions_spawn"] }] : undefined,
  };
}
