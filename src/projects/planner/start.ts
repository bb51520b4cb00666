// The planner's run for a request. Each change that the person asks for in its plan starts another.
import { languageRule } from "../../agent/language.ts";
import { asData, escapeTags } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import type { Config } from "../../config/config.ts";
import { startRun } from "../../sessions/apply.ts";
import type { SessionSetup } from "../../sessions/setup/agent-setup.ts";
import { type Run, runsOf } from "../../sessions/store/runs.ts";
import { createSession } from "../../sessions/store/sessions.ts";
import { only } from "../../store/prepared.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { ProjectRequest } from "../lifecycle.ts";
import type { Plan } from "../plan/schema.ts";
import { answersText } from "../questions/prompt.ts";
import { outlineOf } from "./outline.ts";

export const plannerRunOf = async (db: Db, id: string): Promise<Run> => only((await runsOf(db, id, null)).slice(-1));

export const lastPlanOf = async (db: Db, id: string): Promise<Run | undefined> =>
  (await runsOf(db, id, null)).findLast(({ outcome }) => outcome?.status === "success");

export interface Background {
  /** For a follow-up: the project so far, with the request. It gets the folder for texts that are too long to send. */
  project?: ((fullTexts: string) => string) | undefined;
  /** The plan that the last of the request's answers is about. */
  lastPlan?: Plan | undefined;
}

function planText({ project, level, criteria, assumptions, retires, setup, tasks }: Plan): string {
  const own = tasks.filter(({ isLastReview }) => !isLastReview);
  return asData(JSON.stringify({ project, level, criteria, assumptions, retires, setup, tasks: own }));
}

export async function startPlanner(
  tx: Tx,
  config: Config,
  setup: SessionSetup,
  request: ProjectRequest,
  background: Background,
) {
  const { text, options, answers = [] } = request;
  const { project, lastPlan } = background;
  const session = await createSession(tx, { prefix: "agent:main:planner" }, setup);
  const outline = options.dir && outlineOf(options.dir);
  const order = lastPlan
    ? prompt("planner/revise", { plan: planText(lastPlan) })
    : !project && prompt("planner/request");
  const sections = [
    project ? project(config.home.fullTextsOf(session.id)) : escapeTags(text),
    outline && prompt("planner/outline", { outline: asData(outline) }),
    answersText(answers),
    [order, languageRule(setup.scope.language ?? config.language, text)].filter(Boolean).join(" "),
  ];
  await startRun(tx, session, sections.filter(Boolean).join("\n\n"), { kind: { type: "plan" } });
}
