// The ways of working that an evaluation compares, and how each submits one round of a job.
import { prompt } from "../assets.ts";
import type { Engine } from "../engine.ts";
import { parseStrict } from "../input/parse.ts";
import type { RunOptions, Submission } from "../projects/launch.ts";
import type { ProjectRef } from "../projects/lifecycle.ts";
import { planSchema } from "../projects/plan/schema.ts";

export const ARMS = ["solo", "checked", "team"] as const;
export type Arm = (typeof ARMS)[number];

export interface Round {
  request: string;
  /** The requests of the rounds before it. */
  earlier: string[];
  /** Those of them since the last that got a plan. The project does not know of these. */
  unplanned: string[];
  /** The project of the earlier rounds, unless none of them got a plan. */
  project: ProjectRef | undefined;
  options: RunOptions;
}

type Prepare = (engine: Engine, round: Round) => Promise<Submission>;

/** For an agent or a planner that cannot learn the earlier requests from a project. */
function withEarlier(request: string, earlier: string[]): string {
  const listed = earlier.map((text, index) => `${index + 1}. ${text}`).join("\n\n");
  return earlier.length > 0 ? prompt("eval/follow-up", { request, earlier: listed }) : request;
}

const solo: Prepare = ({ projects }, round) => {
  const tasks = [{ id: "work", agentId: "main", description: withEarlier(round.request, round.earlier) }];
  const plan = parseStrict(planSchema, { project: `round-${round.earlier.length + 1}`, retryLimit: 0, tasks });
  return projects.preparePlan({ plan, items: [], warnings: [] }, round.options, "file");
};

const team: Prepare = ({ projects }, { request, unplanned, project, options }) => {
  const text = withEarlier(request, unplanned);
  return project ? projects.prepareFollowUp(project, text, options) : projects.prepareRequest(text, options);
};

const checked: Prepare = (engine, round) => team(engine, { ...round, options: { ...round.options, isOneAgent: true } });

export const prepareRound: Record<Arm, Prepare> = { solo, checked, team };
