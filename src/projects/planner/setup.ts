// How the planner is set up, for a request and for a replan alike.

import { ASK_USER, MAX_LOOKS } from "../../agent/loop.ts";
import { prompt } from "../../assets.ts";
import type { Config } from "../../config/config.ts";
import type { SessionSetup } from "../../sessions/setup/agent-setup.ts";
import { read } from "../../tools/files/read.ts";
import { toolsOf } from "../../tools/policy.ts";
import type { InScope } from "../attempts/start.ts";
import type { Plan } from "../plan/schema.ts";
import { teamMaySearch } from "../plan/search.ts";
import { purposeOf } from "../plan/templates.ts";
import { EXAMPLE_DESCRIPTION } from "./misreadings.ts";
import { planParameters } from "./plan-parameters.ts";

export const SUBMIT_PLAN = "submit_plan";

const TRIES = 3;

const stepsOf = ({ tasks }: Plan) =>
  tasks.map(
    ({ id, type, agentId = "main", dependsOn }) =>
      `${id} (${type === "agent" ? agentId : type})${dependsOn.length > 0 ? ` after ${dependsOn.join(" and ")}` : ""}`,
  );

export const plannerMayRead = (config: Config): boolean => toolsOf([read], config, config.main, 0).length > 0;

/** A replan and a follow-up have no use for templates. */
export function plannerSetup(config: Config, project: InScope, templates?: Map<string, Plan>): SessionSetup {
  const { id: scopeId, settings: scope } = project;
  const listed = [...(templates ?? [])].map(
    ([name, plan]) => `- ${name}: ${purposeOf(plan.goal)} ${stepsOf(plan).join(", ")}`,
  );
  const mayLook = scope.dir !== undefined && plannerMayRead(config);
  const fields = {
    team: [...config.members.values()].map(({ id, theme }) => `- ${id}: ${theme}`).join("\n"),
    templates: templates ? prompt("planner/templates", { templates: listed.join("\n") }) : "",
    exampleDescription: EXAMPLE_DESCRIPTION,
    looking: mayLook ? prompt("planner/looking", { steps: MAX_LOOKS }) : "",
    asking: prompt(scope.mayAsk ? "planner/asking" : "planner/not-asking"),
    search: prompt(teamMaySearch(config, project) ? "planner/search" : "planner/no-search"),
  };
  const systemWith = (more: Record<string, string>) =>
    prompt("planner/system", { ...fields, ...more }) + (scope.isOneAgent ? `\n\n${prompt("planner/one-agent")}` : "");
  const system = systemWith({
    commands: prompt("planner/commands"),
    runCommands: ", run commands",
    exampleVerify: ', "verify": ["python3 -m unittest"]',
  });
  // Only the process that takes the planner's turn knows whether commands can run.
  const systemWithoutCommands = systemWith({
    commands: prompt("planner/no-commands"),
    runCommands: "",
    exampleVerify: "",
  });
  const forcedTool = {
    system,
    systemWithoutCommands,
    tool: SUBMIT_PLAN,
    parameters: scope.isOneAgent ? planParameters(config, { isOneAgent: true }) : undefined,
    tries: TRIES,
    mayLook,
  };
  return {
    scopeId,
    scope,
    agentId: "main",
    depth: 0,
    settings: { label: "planner", forcedTool, isClosed: true, keepMs: 0, extraTools: scope.mayAsk ? [ASK_USER] : [] },
  };
}
