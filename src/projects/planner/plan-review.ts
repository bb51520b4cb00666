// A request whose plan waits, in the store and with no owner, until a person starts or discards it.

import { messagesIn, UserError } from "../../i18n/messages.ts";
import { runsOf } from "../../sessions/store/runs.ts";
import { readScope } from "../../sessions/store/scopes.ts";
import { recordEvent } from "../../store/events.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { Dispatch } from "../dispatch.ts";
import { createProject, draftProject, type Proposal, prepareDir, type RunOptions } from "../launch.ts";
import type { AcceptedPlan } from "../plan/validate.ts";
import type { Submission } from "../unattended.ts";
import { failPlanning, finishPlanning, preparePlanning, proposalIn, whyUnplanned } from "./requests.ts";

declare module "../../store/store.ts" {
  interface Tables {
    reviews: { scope_id: string; created_at: number };
  }
}

/** Newest first. */
export const idsUnderReview = async (db: Db): Promise<string[]> =>
  (await db.selectFrom("reviews").selectAll().orderBy("created_at", "desc").execute()).map((row) => row.scope_id);

export async function submitForReview(dispatch: Dispatch, text: string, options: RunOptions): Promise<Submission> {
  const { config } = dispatch;
  prepareDir(config, options.dir);
  const request = { text, options, isApproved: false };
  const { scopeId, warnings, queue } = await preparePlanning(dispatch, request);
  return {
    warnings,
    async start(tx) {
      await queue(tx);
      await tx.db.insertInto("reviews").values({ scope_id: scopeId, created_at: tx.now }).execute();
      return { id: scopeId };
    },
  };
}

const failureOf = ({ config }: Dispatch, error: unknown) => {
  if (!(error instanceof UserError)) throw error;
  return { error: error.text(messagesIn(config.language)) };
};

export async function planForReview(dispatch: Dispatch, id: string): Promise<void> {
  const { config, store, worker } = dispatch;
  const proposal = await finishPlanning(dispatch, id).catch((error) => failureOf(dispatch, error));
  if ("error" in proposal) {
    const why = messagesIn(config.language).ui.review.failed(proposal.error);
    return void (await failPlanning(dispatch, id, why, { isUnderReview: true }));
  }
  await store.transact(async (tx) => {
    await recordEvent(tx, id, { type: "planned" });
    await worker.release(tx, id);
  });
}

/** Gives nothing while the planner is at work. */
export async function planUnderReview(
  dispatch: Dispatch,
  id: string,
): Promise<Proposal | { error: string } | undefined> {
  const { config, store } = dispatch;
  const [{ owner, isPaused }, error] = [await readScope(store.db, id), await whyUnplanned(store.db, id)];
  if (error) return { error };
  if (owner !== null) return undefined;
  const [run] = await runsOf(store.db, id, null);
  if (isPaused && !run?.outcome) return { error: messagesIn(config.language).run.stopped };
  return proposalIn(dispatch, id).catch((thrown) => failureOf(dispatch, thrown));
}

const notUnderReview = () => new UserError((t) => t.gateway.notUnderReview, "untimely");

async function closeReview({ db }: Tx, id: string): Promise<void> {
  const closed = await db.deleteFrom("reviews").where("scope_id", "=", id).returningAll().executeTakeFirst();
  if (!closed) throw notUnderReview();
}

export async function startReviewed(dispatch: Dispatch, id: string, edited?: AcceptedPlan): Promise<Submission> {
  const isOpen = (await idsUnderReview(dispatch.store.db)).includes(id);
  const proposal = isOpen ? await planUnderReview(dispatch, id) : undefined;
  if (!proposal || "error" in proposal) throw notUnderReview();
  const draft = await draftProject(dispatch, { ...proposal, ...edited, name: edited?.plan.project ?? proposal.name });
  return {
    warnings: draft.warnings,
    start: (tx) => closeReview(tx, id).then(() => createProject(dispatch, tx, draft)),
  };
}

export async function discardReview({ lifecycle }: Dispatch, tx: Tx, id: string): Promise<void> {
  await closeReview(tx, id);
  const [run] = await runsOf(tx.db, id, null);
  if (run) await lifecycle.kill(tx, run.sessionKey);
}
