// A reviewer's two verdicts. A request for changes is read from the reviewer's stored answer, so that it survives a crash, and so that the
// request of a second reviewer is not lost when the first one's stops it.
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { lastExchange } from "../../agent/transcript.ts";
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import { textual } from "../../input/fields.ts";
import { argumentsOf, callsOf } from "../../models/conversation.ts";
import { openRunOf, type Run, unfinishedRunsIn } from "../../sessions/store/runs.ts";
import { readEntries } from "../../sessions/store/transcripts.ts";
import type { Db } from "../../store/store.ts";
import { defineTool, failure, type Tool, type ToolContext } from "../../tools/tool.ts";
import type { Graph } from "../scheduler/graph.ts";
import type { ChangeRequest } from "../scheduler/scheduler.ts";
import { reviewedNodesOf } from "./review-diff.ts";
import { omissionIn } from "./review-effort.ts";

export const APPROVE_WORK = "approve_work";
export const REQUEST_CHANGES = "request_changes";

/** How long a request waits for those of other reviewers who are at work. */
const JOIN_MS = 250;

const MAX_NAMED = 100;
const SAYS_NO =
  /^[\s*#_`]*(?:(?:verdict|result|结论)\W*)?(?:(?:fail(?:ed)?|rejected)[*_`]*\s*(?:[.,:;!—–\n]|- |$)|do not ship|不通过|未通过|不合格)/i;

const input = z.object({
  taskId: textual(z.string().trim().normalize("NFC")),
  feedback: z.string().trim().min(1).describe("All that has to change, with how to see it. It must stand alone"),
});

const reviewsOf = (graph: Graph, { kind }: Run): string[] =>
  (kind.type === "task" && graph.nodes.get(kind.taskId)?.task.reviews) || [];

async function requestsOf(db: Db, graph: Graph, run: Run): Promise<ChangeRequest[]> {
  const reviews = reviewsOf(graph, run);
  if (reviews.length === 0 || run.kind.type !== "task") return [];
  const by = run.kind;
  const { answer } = lastExchange(await readEntries(db, run.sessionId));
  return (answer?.finish === "stop" ? callsOf(answer) : []).flatMap((call) => {
    const { data } = input.safeParse(call.name === REQUEST_CHANGES && argumentsOf(call));
    return data && reviews.includes(data.taskId) ? [{ by, ...data }] : [];
  });
}

/** What a run that has just ended asked for and, if it did ask, what the reviewers still at work have asked for too. */
export async function requestsWith(db: Db, graph: Graph, ended: Run): Promise<ChangeRequest[]> {
  const requests = await requestsOf(db, graph, ended);
  if (requests.length === 0) return [];
  for (const other of await unfinishedRunsIn(db, ended.scopeId)) requests.push(...(await requestsOf(db, graph, other)));
  return requests;
}

export const requestChanges = ({ store, projectStore }: Deps<"store" | "projectStore">): Tool =>
  defineTool({
    name: REQUEST_CHANGES,
    effect: "reads",
    isEssential: true,
    description:
      "Send a task that you review back to its agent. This ends your attempt, and you review it again after.",
    input,
    async run({ taskId }, { sessionKey, signal }) {
      const { reviews, hasCompany } = await store.read(async (db) => {
        const run = await openRunOf(db, sessionKey);
        if (!run) return { reviews: [], hasCompany: false };
        const { graph } = await projectStore.load(db, run.scopeId);
        const reviewers = (await unfinishedRunsIn(db, run.scopeId)).filter((one) => reviewsOf(graph, one).length > 0);
        return { reviews: reviewsOf(graph, run), hasCompany: reviewers.length > 1 };
      });
      if (!reviews.includes(taskId))
        return failure(prompt("review/not-yours", { ids: reviews.slice(0, MAX_NAMED).join(", ") }));
      if (hasCompany) await sleep(JOIN_MS, undefined, { signal });
      const text = prompt("review/sent", { id: taskId });
      return { text, ends: { status: "killed", error: text } };
    },
  });

const finding = z.object({ met: z.boolean(), evidence: z.string().trim().min(1) });

/** A sole criterion is often the whole request, which a reviewer judges point by point. All those findings are about it. */
function findingsOn(criteria: string[], given: z.infer<typeof finding>[]) {
  if (criteria.length === 0 || given.length === 0) return [];
  return (criteria.length === 1 ? [given] : given.map((one) => [one])).map((points) => ({
    isMet: points.every(({ met }) => met),
    evidence: points.map(({ evidence }) => evidence).join("\n"),
  }));
}

const approval = z.object({
  summary: z.string().trim().min(1).describe("What you tried, and what you saw. It is your result"),
  criteria: z.array(finding).optional().describe("If you were given numbered criteria: one entry for each, in order"),
});

type ApprovalDeps = Deps<"store" | "projectStore" | "projectHistory">;

async function omissionOf(deps: ApprovalDeps, run: Run, { access, toolNames }: ToolContext) {
  const ids = new Set((await reviewedNodesOf(deps, run)).map(({ task }) => task.id));
  const changed = await deps.projectHistory.diffOfTasks(run.scopeId, access.dir, (taskId) => ids.has(taskId));
  return omissionIn(await readEntries(deps.store.db, run.sessionId), changed, toolNames);
}

export const approveWork = (deps: ApprovalDeps): Tool =>
  defineTool({
    name: APPROVE_WORK,
    effect: "reads",
    isEssential: true,
    description:
      "Pass the work that you review, once you have tried it and found no real fault. This ends your attempt.",
    input: approval,
    async run({ summary, criteria: given = [] }, context) {
      const { run, alsoRequests, asked } = await deps.store.read(async (db) => {
        const run = await openRunOf(db, context.sessionKey);
        if (!run) return { alsoRequests: false, asked: [] };
        const { graph, fields } = await deps.projectStore.load(db, run.scopeId);
        const isLast = graph.nodes.get(run.taskId ?? "")?.task.isLastReview;
        return {
          run,
          alsoRequests: (await requestsOf(db, graph, run)).length > 0,
          asked: (isLast && fields.criteria) || [],
        };
      });
      if (alsoRequests || SAYS_NO.test(summary)) return failure(prompt("review/no-approval"));
      const omission = run && (await omissionOf(deps, run, context));
      if (omission && !omission.wasTold) return failure(omission.advice);
      const criteria = findingsOn(asked, given);
      if (criteria.length > 0 && criteria.length !== asked.length)
        return failure(prompt("review/each-criterion", { given: given.length, count: asked.length }));
      const missing = asked.filter((_, index) => criteria[index]?.isMet === false);
      const proof = { isApproval: true, isUntried: omission ? true : undefined, criteria, missing };
      return { text: "It is approved.", ends: { status: "success", result: summary, proof } };
    },
  });
