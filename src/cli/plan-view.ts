import type { Config } from "../config/config.ts";
import type { Plan } from "../dispatch/plan-schema.ts";
import type { Messages } from "../i18n/messages.ts";
import { agentText } from "./graph-view.ts";
import { oneLine } from "./terminal.ts";

/** Descriptions are shown whole: they are what a person says yes to. */
export function planView(name: string, { level, tasks }: Plan, config: Config, t: Messages): string {
  const lines = tasks.flatMap(({ id, type, agentId, dependsOn, description }, index) => {
    const facts = [
      id,
      agentText(config, type === "checkpoint" ? null : agentId, t),
      dependsOn.length > 0 && t.view.after(dependsOn),
    ];
    return [`${index + 1}. ${facts.filter(Boolean).join(" · ")}`, `   ${oneLine(description)}`];
  });
  return [[name, level, t.view.tasks(tasks.length)].filter(Boolean).join(" · "), ...lines].join("\n");
}

export function mermaidOf({ tasks }: Plan): string {
  const nodes = new Map(tasks.map(({ id }, index) => [id, `t${index + 1}`]));
  const escaped = (text: string) => text.replace(/[^\p{L}\p{M}\p{N} _.-]/gu, (char) => `#${char.codePointAt(0)};`);
  const shapes = tasks.map(({ id, type, agentId = "main" }) =>
    type === "checkpoint"
      ? `${nodes.get(id)}{{"${escaped(id)}"}}`
      : `${nodes.get(id)}["${escaped(id)}<br>${escaped(agentId)}"]`,
  );
  const edges = tasks.flatMap(({ id, dependsOn }) =>
    dependsOn.map((other) => `${nodes.get(other)} --> ${nodes.get(id)}`),
  );
  return ["flowchart LR", ...[...shapes, ...edges].map((line) => `  ${line}`)].join("\n");
}
