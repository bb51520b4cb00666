// From a request or a plan to a project.

import * as z from "zod";
import { draftProject, type Proposal } from "../dispatch/launch.ts";
import { limitsOf } from "../dispatch/limits.ts";
import { runOptionsOf } from "../dispatch/options.ts";
import { order, plan, submitOrder } from "../dispatch/orders.ts";
import { acceptPlan } from "../dispatch/plan.ts";
import {
  discardReview,
  idsUnderReview,
  planUnderReview,
  startReviewed,
  submitForReview,
} from "../dispatch/plan-review.ts";
import { whyUnplanned } from "../dispatch/planner.ts";
import { projectWithId } from "../dispatch/project-store.ts";
import type { Submission } from "../dispatch/unattended.ts";
import { allOf, type Messages, Refusal } from "../i18n/messages.ts";
import { flag } from "../input/fields.ts";
import type { Muster } from "../muster.ts";
import { runsOf } from "../sessions/runs.ts";
import type { Tx } from "../store/store.ts";
import { NOTHING, type Route, route } from "./route.ts";
import * as shapes from "./shapes.ts";

type Standing = z.input<typeof shapes.submission>;

const newProject = order.extend({
  review: flag.optional().describe("Keeps the request's plan under /v1/requests until it is started or discarded"),
});

async function submissionOf(muster: Muster, given: z.output<typeof newProject>): Promise<Submission> {
  const { request, template, plan, review } = given;
  const options = runOptionsOf(muster.config, given);
  if (review && (plan || template)) throw new Refusal((t) => t.gateway.reviewsRequests);
  return review && request ? submitForReview(muster, request, options) : submitOrder(muster, given, options);
}

const starting =
  ({ start, warnings }: Submission, t: Messages) =>
  async (tx: Tx): Promise<Standing> => {
    const { id, name } = await start(tx);
    return { id, status: name ? "started" : "planning", project: name, warnings: allOf(warnings, t) };
  };

/** A plan that cannot start as it is may still be edited, so what refuses it is only a warning here. */
async function previewOf(muster: Muster, proposal: Proposal, t: Messages): Promise<Partial<Standing>> {
  try {
    const draft = await draftProject(muster, proposal);
    const notes = await limitsOf(muster, draft, t);
    return { plan: { ...draft.plan, project: draft.name }, notes, warnings: allOf(draft.warnings, t) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { plan: proposal.plan, warnings: [error.text(t)] };
  }
}

export function requestRoutes(muster: Muster): Route[] {
  const { config, store } = muster;

  /** Gives the plan too if it is given a language to describe it in. */
  async function standingOf(id: string, t?: Messages): Promise<Standing> {
    const project = (await projectWithId(store.db, id))?.name;
    if (project) return { id, status: "started", project };
    const [run] = await runsOf(store.db, id, null);
    const isOpen = (await idsUnderReview(store.db)).includes(id);
    if (run?.reportTo.kind !== "plan" || !(isOpen || run.reportTo.about.isApproved))
      throw new Refusal((t) => t.gateway.notFound, "missing");
    const known = { id, request: run.reportTo.about.text };
    const outcome = isOpen ? await planUnderReview(muster, id) : { error: await whyUnplanned(store.db, id) };
    if (outcome && "plan" in outcome)
      return { ...known, status: "review", ...(t && (await previewOf(muster, outcome, t))) };
    const status = outcome?.error ? (run.blocker ? "blocked" : "failed") : "planning";
    return { ...known, status, error: outcome?.error };
  }

  const [get, post] = [
    { method: "get", input: NOTHING },
    { method: "post", output: shapes.submission, status: 202 },
  ] as const;
  return [
    route(
      { ...post, path: "/v1/projects", summary: "Plan a request and run it, or run a plan", input: newProject },
      async ({ input, commit, t }) => commit(starting(await submissionOf(muster, input), t)),
    ),
    route(
      {
        ...get,
        path: "/v1/requests",
        summary: "The requests under review, newest first",
        output: z.array(shapes.submission),
      },
      async () => Promise.all((await idsUnderReview(store.db)).map((id) => standingOf(id))),
    ),
    route(
      { ...get, path: "/v1/requests/{id}", summary: "What has become of a request", output: shapes.submission },
      ({ param, t }) => standingOf(param("id"), t),
    ),
    route(
      {
        ...post,
        path: "/v1/requests/{id}/start",
        summary: "Run the plan under review, or an edited one",
        input: z.object({ plan: plan.optional() }),
      },
      async ({ param, input, commit, t }) => {
        const edited = input.plan && (await acceptPlan(input.plan, config, t.ui.review.source));
        return commit(starting(await startReviewed(muster, param("id"), edited), t));
      },
    ),
    route(
      {
        method: "delete",
        path: "/v1/requests/{id}",
        summary: "Discard a request under review",
        input: NOTHING,
        output: NOTHING,
      },
      ({ param, commit }) => commit((tx) => discardReview(muster, tx, param("id")).then(() => ({}))),
    ),
    route(
      {
        method: "post",
        path: "/v1/plans/check",
        summary: "Validate a plan",
        input: z.object({ plan }),
        output: z.object({ plan, warnings: z.array(z.string()) }),
      },
      async ({ input, t }) => {
        const accepted = await acceptPlan(input.plan, config, "plan");
        return { plan: accepted.plan, warnings: allOf(accepted.warnings, t) };
      },
    ),
  ];
}
