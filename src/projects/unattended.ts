// Projects that nobody is asked about: from a chat, the API or a schedule.
import { type LocalizedText, messagesIn, UserError } from "../i18n/messages.ts";
import type { Change } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import type { Dispatch } from "./dispatch.ts";
import { drive } from "./finalize.ts";
import { createProject, draftProject, prepareDir, type RunOptions, startProject } from "./launch.ts";
import { nameFrom } from "./names.ts";
import type { AcceptedPlan } from "./plan/validate.ts";
import { failPlanning, finishPlanning, preparePlanning } from "./planner/requests.ts";
import { projectExists } from "./store.ts";
import type { ProjectFile, Snapshot } from "./views/project-file.ts";

export interface Submission {
  warnings: LocalizedText[];
  /** Starts it in a scope that this process owns. A request has no name until it has been planned. */
  start: Change<{ id: string; name?: string }>;
}

export async function submitRequest(dispatch: Dispatch, text: string, options: RunOptions): Promise<Submission> {
  const { config } = dispatch;
  prepareDir(config, options.dir);
  const request = { text, options, isApproved: true };
  const { scopeId, warnings, queue } = await preparePlanning(dispatch, request);
  return { warnings, start: (tx) => queue(tx).then(() => ({ id: scopeId })) };
}

/** `origin` is as in a `Proposal`. */
export async function submitGraph(
  dispatch: Dispatch,
  { plan, items, warnings }: AcceptedPlan,
  options: RunOptions,
  origin: "file" | "made-up",
): Promise<Submission> {
  const name = plan.project ?? nameFrom(plan.goal ?? plan.tasks[0]?.description ?? "");
  const draft = await draftProject(dispatch, { plan, items, name, origin, options, warnings });
  prepareDir(dispatch.config, options.dir);
  return { warnings: draft.warnings, start: (tx) => createProject(dispatch, tx, draft) };
}

/** Sees a request or a project through to the point where it has ended or needs a person. */
export async function planAndDrive(dispatch: Dispatch, scopeId: string): Promise<Snapshot | { error: string }> {
  if (await projectExists(dispatch.store.db, scopeId)) return drive(dispatch, scopeId);
  const t = messagesIn(dispatch.config.language);
  const error = await finishPlanning(dispatch, scopeId)
    .then(async (proposal) => {
      if ("error" in proposal) return t.cli.noPlan(proposal.error);
      await startProject(dispatch, await draftProject(dispatch, proposal));
      return undefined;
    })
    .catch((thrown) => (thrown instanceof UserError ? thrown.text(t) : Promise.reject(thrown)));
  if (error === undefined) return drive(dispatch, scopeId);
  return { error: await failPlanning(dispatch, scopeId, error) };
}

export function outcomeOf({ status, finalMessage }: ProjectFile, postscript?: string): Outcome {
  const text = postscript ? `${finalMessage}\n\n${postscript}` : finalMessage;
  if (status === "completed") return { status: "success", result: text };
  return { status: ({ blocked: "error", cancelled: "killed", active: "unknown" } as const)[status], error: text };
}
