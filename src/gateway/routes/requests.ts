// From a request or a plan to a project.

import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { allOf, type Messages, UserError } from "../../i18n/messages.ts";
import { flag } from "../../input/fields.ts";
import { draftProject, type Proposal } from "../../projects/launch.ts";
import { runOptionsOf } from "../../projects/options.ts";
import { order, plan, submitOrder } from "../../projects/orders.ts";
import { planCaveats } from "../../projects/plan/caveats.ts";
import { acceptPlan } from "../../projects/plan/validate.ts";
import {
  discardReview,
  idsUnderReview,
  planUnderReview,
  startReviewed,
  submitForReview,
} from "../../projects/planner/plan-review.ts";
import { whyUnplanned } from "../../projects/planner/requests.ts";
import { projectWithId } from "../../projects/store.ts";
import type { Submission } from "../../projects/unattended.ts";
import { runsOf } from "../../sessions/store/runs.ts";
import type { Tx } from "../../store/store.ts";
import { NOTHING, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

type Standing = z.input<typeof schemas.submission>;

const newProject = order.extend({
  review: flag.optional().describe("Keeps the request's plan under /v1/requests until it is started or discarded"),
});

async function submissionOf(engine: Engine, given: z.output<typeof newProject>): Promise<Submission> {
  const { request, template, plan, review } = given;
  const options = runOptionsOf(engine.config, given);
  if (review && (plan || template)) throw new UserError((t) => t.gateway.reviewsRequests);
  return review && request ? submitForReview(engine, request, options) : submitOrder(engine, given, options);
}

const starting =
  ({ start, warnings }: Submission, t: Messages) =>
  async (tx: Tx): Promise<Standing> => {
    const { id, name } = await start(tx);
    return { id, status: name ? "started" : "planning", project: name, warnings: allOf(warnings, t) };
  };

/** A plan that cannot start as it is may still be edited, so what refuses it is only a warning here. */
async function previewOf(engine: Engine, proposal: Proposal, t: Messages): Promise<Partial<Standing>> {
  try {
    const draft = await draftProject(engine, proposal);
    const notes = await planCaveats(engine, draft, t);
    return { plan: { ...draft.plan, project: draft.name }, notes, warnings: allOf(draft.warnings, t) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { plan: proposal.plan, warnings: [error.text(t)] };
  }
}

export function requestRoutes(engine: Engine): Route[] {
  const { config, store } = engine;

  /** Gives the plan too if it is given a language to describe it in. */
  async function standingOf(id: string, t?: Messages): Promise<Standing> {
    const project = (await projectWithId(store.db, id))?.name;
    if (project) return { id, status: "started", project };
    const [run] = await runsOf(store.db, id, null);
    const isOpen = (await idsUnderReview(store.db)).includes(id);
    if (run?.reportTo.kind !== "plan" || !(isOpen || run.reportTo.about.isApproved))
      throw new UserError((t) => t.gateway.notFound, "missing");
    const known = { id, request: run.reportTo.about.text };
    const outcome = isOpen ? await planUnderReview(engine, id) : { error: await whyUnplanned(store.db, id) };
    if (outcome && "plan" in outcome)
      return { ...known, status: "review", ...(t && (await previewOf(engine, outcome, t))) };
    const status = outcome?.error ? (run.blocker ? "blocked" : "failed") : "planning";
    return { ...known, status, error: outcome?.error };
  }

  const [get, post] = [
    { method: "get", input: NOTHING },
    { method: "post", output: schemas.submission, status: 202 },
  ] as const;
  return [
    route(
      { ...post, path: "/v1/projects", summary: "Plan a request and run it, or run a plan", input: newProject },
      async ({ input, commit, t }) => commit(starting(await submissionOf(engine, input), t)),
    ),
    route(
      {
        ...get,
        path: "/v1/requests",
        summary: "The requests under review, newest first",
        output: z.array(schemas.submission),
      },
      async () => Promise.all((await idsUnderReview(store.db)).map((id) => standingOf(id))),
    ),
    route(
      { ...get, path: "/v1/requests/{id}", summary: "What has become of a request", output: schemas.submission },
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
        return commit(starting(await startReviewed(engine, param("id"), edited), t));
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
      ({ param, commit }) => commit((tx) => discardReview(engine, tx, param("id")).then(() => ({}))),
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
