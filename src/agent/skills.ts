import path from "node:path";
import type { Config } from "../config/config.ts";
import { requireExpanded } from "../config/expand.ts";
import type { Agent } from "../config/team.ts";
import { fileIn } from "../config/workspace.ts";
import { UserError } from "../i18n/messages.ts";
import { stringOf } from "../input/data.ts";
import { isMap } from "../input/fields.ts";
import { parseText, readText } from "../input/files.ts";

export interface Skill {
  name: string;
  description: string;
  file: string;
}

async function frontMatterOf(file: string): Promise<Record<string, unknown>> {
  const [, block = ""] = /^---\r?\n([\s\S]*?)\r?\n---/.exec(readText(file)) ?? [];
  const fields = await parseText(block, "YAML", file);
  return isMap(fields) ? fields : {};
}

/** Each entry of `skills` is a folder: a path, or a name under `skills/` in the agent's workspace or in the home. */
export function skillsOf({ home, env }: Config, agent: Agent): Promise<Skill[]> {
  return Promise.all(
    agent.skills.map(async (entry) => {
      const folders = [path.join(agent.workspace, "skills"), home.skills, home.root].map((base) =>
        home.expand(requireExpanded(entry, env), base),
      );
      const file = folders.map((folder) => fileIn(folder, "SKILL.md")).find(Boolean);
      if (!file) throw new UserError((t) => t.config.missingSkill(agent.id, entry, [...new Set(folders)]));
      const { name = path.basename(path.dirname(file)), description = "" } = await frontMatterOf(file);
      return { name: stringOf(name), description: stringOf(description).replace(/\s+/g, " ").trim(), file };
    }),
  );
}
