// What a reviewer is shown of the changes that it reviews.

import { contextBudgetBytes } from "../../agent/context-budget.ts";
import { asData, asNote } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import type { FileDiff } from "../../history/patch.ts";
import { statText } from "../../history/texts.ts";
import { messagesIn } from "../../i18n/messages.ts";
import type { Run } from "../../sessions/store/runs.ts";
import type { OpenTurn } from "../../sessions/turn/runner.ts";
import { cutWithPointer } from "../../tools/long-text.ts";
import type { Node } from "../scheduler/graph.ts";

/** The tasks that this run reviews, with their items. */
export async function reviewedNodesOf(
  { store, projectStore }: Deps<"store" | "projectStore">,
  run: Run,
): Promise<Node[]> {
  const { graph } = await projectStore.loadCopy(store, run.scopeId);
  const reviewed = (graph.nodes.get(run.taskId ?? "")?.task.reviews ?? []).flatMap((id) => graph.nodes.get(id) ?? []);
  return reviewed.flatMap((node) => [node, ...node.items]);
}

/** `undefined` if the tasks have changed no file. Weakened tests come apart, so that a long diff cannot hide them. */
export async function reviewDiffOf(
  deps: Deps<"config" | "store" | "agents" | "projectStore" | "projectHistory">,
  turn: OpenTurn,
) {
  const { run, session, scope, dir } = turn;
  const nodes = await reviewedNodesOf(deps, run);
  const ids = new Set(nodes.map(({ task }) => task.id));
  const diffs = await deps.projectHistory.diffOfTasks(run.scopeId, dir, (taskId) => ids.has(taskId));
  const maxChars = contextBudgetBytes(await deps.agents.contextWindowOf({ ...session, scope })) / 2;
  const shown = (text: string) => asData(cutWithPointer(text, maxChars, deps.config().home.fullTextsOf(session.id)));
  const patchOf = (some: FileDiff[]) => some.map(({ patch }) => patch).join("");

  const sections = [];
  for (const { task, state } of nodes) {
    const files = state.proof?.weakened ?? [];
    if (files.length === 0) continue;
    // Its own diff: where a reviewed task has made the test, the diff of both shows only a new file.
    const own = await deps.projectHistory.diffOfTasks(run.scopeId, dir, (taskId) => taskId === task.id);
    const patch = patchOf(own.filter(({ path }) => files.includes(path)));
    sections.push(
      asNote(prompt("review/weakened", { id: task.id })),
      shown(`${files.join("\n")}\n\n${patch}\n${state.result}`),
    );
  }
  if (diffs.length > 0)
    sections.push(asNote(prompt("review/diff")), shown(`${statText(diffs, messagesIn())}\n\n${patchOf(diffs)}`));
  return sections.join("\n") || undefined;
}
