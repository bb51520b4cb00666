// The system prompt is the same for every run, so that providers can cache it. What varies goes into the first message.
import { prompt } from "../assets.ts";
import type { Config } from "../config/config.ts";
import type { Agent } from "../config/team.ts";
import { SUBAGENT_FILES, WORKSPACE_FILES, workspaceFile } from "../config/workspace.ts";
import type { Skill } from "./skills.ts";

export interface PromptOptions {
  agent: Agent;
  isSubagent: boolean;
  /** Another agent, whose role this one plays. */
  role: Agent | undefined;
  skills: Skill[];
  maySpawn: boolean;
  /** Leaves out the agent's own role brief, `AGENTS.md`. */
  omitsBrief: boolean;
}

export function systemPrompt(config: Config, options: PromptOptions): string {
  const { agent, isSubagent, role, skills, maySpawn, omitsBrief } = options;
  const { id, name, emoji, theme } = agent;
  const listed = skills.map((skill) => `- ${skill.name}: ${skill.description} (${skill.file})`);
  const files = (isSubagent ? SUBAGENT_FILES : WORKSPACE_FILES).filter((file) => !omitsBrief || file !== "AGENTS.md");
  const sections = [
    isSubagent ? prompt("agent/subagent", { id }) : prompt("agent/identity", { id, name, emoji, theme }),
    prompt("agent/marking"),
    !isSubagent && prompt(config.language ? `language/${config.language}` : "language/of-user"),
    maySpawn && prompt(agent.subagents.prefersDelegating ? "agent/delegating-prefer" : "agent/delegating"),
    ...files.map((file) => workspaceFile(config, agent, file)),
    role && prompt("agent/role", { id: role.id, brief: workspaceFile(config, role, "AGENTS.md") }),
    skills.length > 0 && prompt("agent/skills", { skills: listed.join("\n") }),
  ];
  return sections.filter(Boolean).join("\n\n");
}
