// From a request or a plan to a project.

import path from "node:path";
import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { asUserError, localizeAll, type Messages, UserError } from "../../i18n/messages.ts";
import { flag } from "../../input/fields.ts";
import { parseStrict } from "../../input/parse.ts";
import { pageOf } from "../../paging.ts";
import { shownQuestion } from "../../projects/dialogue.ts";
import { PlanOutdated, type Proposal, type Submission } from "../../projects/launch.ts";
import { runOptionsOf } from "../../projects/options.ts";
import { followUp, order, plan, words } from "../../projects/orders.ts";
import { refuseIfAny, refuseInputs } from "../../projects/plan/input-values.ts";
import { type Plan, planSchema } from "../../projects/plan/schema.ts";
import { acceptPlan } from "../../projects/plan/validate.ts";
import { projectNameErrors, taskIdErrors } from "../../projects/plan/validate-names.ts";
import { hasSameWork } from "../../projects/scheduler/reopening.ts";
import type { RequestView } from "../../projects/views/request.ts";
import type { Tx } from "../../store/store.ts";
import { NOTHING, PAGE, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

type RequestJson = z.input<typeof schemas.submission>;

const review = flag.optional().describe("Keeps the request's plan under /v1/requests until it is started or discarded");
const newProject = order.extend({ review });
const edits = z.object({
  plan: plan.optional().describe("The plan under review, as a person has edited it"),
  revision: z.int().min(0).optional().describe("How many `answers` were shown. With another number, that is a 409"),
});

const requestQuery = PAGE.extend({
  all: flag.default(false).describe("Also those that will start by themselves, or from a terminal"),
});

async function submissionOf(engine: Engine, given: z.output<typeof newProject>): Promise<Submission> {
  const { request, template, plan, review } = given;
  const options = runOptionsOf(engine.config, given);
  if (review && (plan || template)) throw new UserError((t) => t.gateway.reviewsRequests);
  if (review) refuseInputs(given.set);
  return review && request
    ? engine.projects.prepareRequest(request, options, { approval: "review" })
    : engine.projects.prepareOrder(given, options);
}

const starting =
  ({ change, warnings }: Submission, t: Messages) =>
  async (tx: Tx): Promise<RequestJson> => {
    const { id, name } = await change(tx);
    return { id, status: name ? "started" : "planning", project: name, warnings: localizeAll(warnings, t) };
  };

/** A plan that cannot start as it is may still be edited, so what refuses it is only a warning here. */
async function previewOf(engine: Engine, proposal: Proposal, t: Messages): Promise<Partial<RequestJson>> {
  try {
    const { draft, caveats } = await engine.projects.prepareStart(proposal);
    const notes = await caveats(t);
    return {
      plan: { ...draft.plan, project: draft.name },
      dir: draft.settings.dir,
      notes,
      warnings: localizeAll(draft.warnings, t),
    };
  } catch (error) {
    return { plan: proposal.plan, warnings: [asUserError(error).text(t)] };
  }
}

function jsonOf({ id, request, status, error }: RequestView, t: Messages): RequestJson {
  const { text, followsUp, answers, options } = request;
  const attachments = options.attach?.map((file) => path.basename(file));
  const known = { id, request: text, followsUp: followsUp?.name, attachments, answers, error };
  if (status === "waiting") return { ...known, status, ...(request.question && shownQuestion(request.question)) };
  if (status === "awaiting-approval")
    return { ...known, status: request.approval.by === "review" ? "review" : "planning" };
  return status === "paused" ? { ...known, status: "blocked", error: t.run.stopped } : { ...known, status };
}

export function requestRoutes(engine: Engine): Route[] {
  const { projects, projectViews: views } = engine;
  const notUnderReview = () => new UserError((t) => t.gateway.notUnderReview, "untimely");

  async function detailsOf(id: string, t: Messages): Promise<RequestJson> {
    const header = await views.header(id);
    const wasDiscarded = header?.phase === "cancelled" && header.request && header.request.approval.by !== "nobody";
    if (!header || wasDiscarded) throw new UserError((t) => t.gateway.notFound, "missing");
    const view = header.request && (await views.get(id));
    if (!view || "file" in view) return { id, status: "started", project: view?.file.project ?? header.name };
    const json = jsonOf(view, t);
    if (json.status !== "review") return json;
    const failed = (error: unknown) => ({ status: "failed" as const, error: asUserError(error).text(t) });
    return { ...json, ...(await projects.proposalOf(id).then((proposal) => previewOf(engine, proposal, t), failed)) };
  }

  async function editedProposal(
    id: string,
    { plan: document, revision }: z.output<typeof edits>,
    t: Messages,
  ): Promise<Proposal> {
    const proposal = { ...(await projects.proposalUnderReview(id)), isShown: true };
    if (revision !== undefined && revision !== (proposal.answers?.length ?? 0)) throw new PlanOutdated();
    if (!document) return proposal;
    // The dashboard sends the plan back even if nothing in it was changed.
    const optionsFor = (plan: Plan) => ({ ...proposal.options, isPlanned: hasSameWork(plan, proposal.plan) });
    // A follow-up's tasks can be checked only together with the project's.
    if (proposal.followUp) {
      const plan = parseStrict(planSchema, document);
      return { ...proposal, plan, options: optionsFor(plan) };
    }
    const edited = await acceptPlan(document, engine.config, t.ui.review.source);
    return {
      ...proposal,
      ...edited,
      options: optionsFor(edited.plan),
      name: edited.plan.project ?? proposal.name,
      isEdited: true,
    };
  }

  return [
    route("post", "/v1/projects/{name}/follow-up", "Plan more work on a project that has come to rest")
      .accepts(followUp.extend({ review }))
      .returns(schemas.submission, { status: 202 })
      .handle(async ({ param, input, commit, t }) => {
        const [project, options] = [await views.findPlanned(param("name")), runOptionsOf(engine.config, input)];
        const approval = input.review ? "review" : "nobody";
        return commit(starting(await projects.prepareFollowUp(project, input.request, options, { approval }), t));
      }),
    route("post", "/v1/projects", "Plan a request and run it, or run a plan")
      .accepts(newProject)
      .returns(schemas.submission, { status: 202 })
      .handle(async ({ input, commit, t }) => commit(starting(await submissionOf(engine, input), t))),
    route("get", "/v1/requests", "The requests that are under review or have a question, newest first")
      .accepts(requestQuery)
      .returns(z.array(schemas.submission))
      .handle(async ({ input, t }) => {
        const open = (await views.requests()).filter(
          ({ request }) => input.all || request.approval.by === "review" || request.question,
        );
        return pageOf(open.reverse(), input).map((view) => jsonOf(view, t));
      }),
    route("get", "/v1/requests/{id}", "What has become of a request")
      .returns(schemas.submission)
      .handle(({ param, t }) => detailsOf(param("id"), t)),
    route("post", "/v1/requests/{id}/preview", "What would run, and where, if this plan were started")
      .accepts(edits)
      .returns(schemas.submission)
      .handle(async ({ param, input, t }) => {
        const preview = await previewOf(engine, await editedProposal(param("id"), input, t), t);
        return { id: param("id"), status: "review" as const, ...preview };
      }),
    route("post", "/v1/requests/{id}/revise", "Have the planner change the plan under review")
      .accepts(edits.extend({ change: words.describe("What to change, in words") }))
      .returns(schemas.submission, { status: 202 })
      .handle(async ({ param, input, commit, t }) => {
        const proposal = await editedProposal(param("id"), input, t);
        return commit(starting(await projects.prepareRevision(proposal, input.change), t));
      }),
    route("post", "/v1/requests/{id}/start", "Run the plan under review, or an edited one")
      .accepts(
        edits.extend({
          dir: z.string().optional().describe("As it was shown. If it would now be another, that is a 409"),
        }),
      )
      .returns(schemas.submission, { status: 202 })
      .handle(async ({ param, input, commit, t }) => {
        const proposal = await editedProposal(param("id"), input, t);
        const prepared = await projects.prepareStart(proposal);
        const { name, settings } = prepared.draft;
        if (input.dir !== undefined && (input.dir !== settings.dir || name !== (input.plan?.project ?? name)))
          throw new PlanOutdated();
        return commit(starting(prepared, t));
      }),
    route("delete", "/v1/requests/{id}", "Cancel a request that has not started")
      .returns(NOTHING)
      .handle(({ param, commit }) =>
        commit(async (tx) => {
          if (!(await projects.cancelRequest(tx, param("id")))) throw notUnderReview();
          return {};
        }),
      ),
    route("post", "/v1/plans/check", "Validate a plan")
      .accepts(z.object({ plan }))
      .returns(z.object({ plan, warnings: z.array(z.string()) }))
      .handle(async ({ input, t }) => {
        const accepted = await acceptPlan(input.plan, engine.config, "plan");
        refuseIfAny([...projectNameErrors(accepted.plan.project ?? ""), ...taskIdErrors(accepted.plan.tasks)]);
        return { plan: accepted.plan, warnings: localizeAll(accepted.warnings, t) };
      }),
  ];
}
