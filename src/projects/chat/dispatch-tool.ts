import * as z from "zod";
import { ownWordsIn, stripTags } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import { isMap } from "../../input/fields.ts";
import { readScope } from "../../sessions/store/scopes.ts";
import { readTranscript } from "../../sessions/store/transcripts.ts";
import { type Answer, type Caller, defineSessionTool, forbidden, mistaken } from "../../sessions/tools/define.ts";
import { parametersOf, type Tool } from "../../tools/tool.ts";
import { isUnfinished } from "../lifecycle.ts";
import { parseAssignments, refuseInputs } from "../plan/input-values.ts";
import { unwrapped } from "../planner/submit-plan.ts";
import { passOnAttachments, withAttachments } from "./attachments.ts";
import { startProxyRun } from "./chat-link.ts";
import { type DispatchDeps, fromFollowUp, fromPlan, fromRequest, optionsOf, reportTo, type Start } from "./submit.ts";

/** Whether the person has put this project, or request, into the conversation's hands. */
async function isCallers({ store }: DispatchDeps, caller: Caller, id: string): Promise<boolean> {
  const { origin, isOnlyWatched } = (await readScope(store.db, id)).settings;
  return origin === caller.key && !isOnlyWatched;
}

/** An answer is a person's own word, so the agent can only pass on the last that they have written. */
async function fromAnswer(
  deps: DispatchDeps,
  caller: Caller,
  id: string,
  taskId: string | undefined,
): Promise<Start | Answer> {
  const transcript = await readTranscript(deps.store.db, caller.id, caller.contextFrom);
  const messages = transcript.flatMap(({ entry, at }) =>
    entry.role === "user" ? [{ isSystem: stripTags(entry.text).isSystem, text: ownWordsIn(entry.text), at }] : [],
  );
  const last = messages.findLast(({ isSystem }) => !isSystem);
  const { question, change } = await deps.questions.prepareAnswer(id, { taskId, text: last?.text ?? "-" });
  if (!(await isCallers(deps, caller, question.of.id)))
    return forbidden(prompt("dispatch/not-yours", { command: "answer", project: question.of.name }));
  if (!last || last.at < question.askedAt) return forbidden(prompt("dispatch/not-answered"));
  return async (tx) => {
    await passOnAttachments(deps, tx, caller, question.of.id, question.askedAt);
    await change(tx);
    return { status: "accepted", project: question.of.name };
  };
}

async function fromProject(deps: DispatchDeps, caller: Caller, name: string): Promise<Start | Answer> {
  const project = await deps.projectViews.findPlanned(name);
  if (!isUnfinished(project))
    return { status: "ok", report: (await deps.projectViews.snapshot(project.id)).file.finalMessage };
  await deps.preflight.resume(project);
  const options = await optionsOf(deps, caller);
  return async (tx) => {
    await reportTo(deps, tx, project.id, { ...options, isOnlyWatched: true });
    await startProxyRun(deps.config(), tx, project.id, project.name);
    return { status: "accepted", project: project.name };
  };
}

export function teamDispatch(deps: DispatchDeps): Tool {
  const task = z.looseObject({
    id: z.string(),
    agentId: z.string(),
    description: z.string(),
    dependsOn: z.array(z.string()).optional(),
  });
  const offered = z.looseObject({ project: z.string().optional(), goal: z.string().optional(), tasks: z.array(task) });
  const fields = {
    request: z.string().optional(),
    project: z.string().optional().describe("With a request: more work on one that has reported here"),
    answer: z
      .boolean()
      .optional()
      .describe("Passes on the user's last message as the answer to the project's question"),
    task: z.string().optional().describe("The one that asked, if several have"),
    template: z.string().optional().describe("A saved plan that the user names. It may have a request too"),
    set: z.array(z.string()).optional().describe("Its inputs, as name=value"),
    attach: z.array(z.string()).optional().describe("The user's files that it needs. Default: those just sent"),
  };
  const tool = defineSessionTool(deps.store, {
    name: "team_dispatch",
    description:
      "Have the team carry out a project: from a request, a template, your own plan, or one that exists. Give one. It returns at once, and the report comes to you as a message.",
    // Whatever a project file may hold is taken, and is checked as one.
    input: z.object({ ...fields, plan: z.unknown().optional() }),
    async run({ request, template, plan, project, answer, task, set: assignments, attach }, session) {
      const caller = withAttachments(session, attach);
      if (project && answer) return fromAnswer(deps, caller, (await deps.projectViews.find(project)).id, task);
      if (project && request && !template && plan === undefined) {
        const earlier = await deps.projectViews.findPlanned(project);
        if (await isCallers(deps, caller, earlier.id)) return fromFollowUp(deps, caller, earlier, request);
        return forbidden(prompt("dispatch/not-yours", { command: "follow-up", project: earlier.name }));
      }
      if ([template || request, plan, project].filter((given) => given !== undefined).length !== 1)
        return mistaken(prompt("dispatch/one-of"));
      const [set, document] = [parseAssignments(assignments), unwrapped(plan)];
      if (template || plan !== undefined)
        return fromPlan(deps, caller, { request, template, plan: isMap(document) ? document : undefined, set });
      refuseInputs(set);
      return project === undefined ? fromRequest(deps, caller, request ?? "") : fromProject(deps, caller, project);
    },
  });
  return {
    ...tool,
    // A plan may name any agent, so it would be a way around `allowAgents`.
    isAvailable: (_, depth, { id, subagents }) => depth === 0 && (id === "main" || subagents.allowAgents.includes("*")),
    parameters: parametersOf(z.object({ ...fields, plan: offered.optional() })),
  };
}
