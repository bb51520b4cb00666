// `muster pr` and `apply`.
import type { PullRequestOptions } from "../../projects/delivery/pull-request.ts";
import { appliedText, pullRequestText } from "../../projects/delivery/texts.ts";
import { commandLine } from "../../projects/views/next-steps.ts";
import { type Context, EXIT, type ExitCode, output } from "../context.ts";

export async function pr(context: Context, name: string, { remote, base }: PullRequestOptions): Promise<ExitCode> {
  const { engine, t } = context;
  const project = await engine.projectViews.findPlanned(name);
  const result = await engine.delivery.pullRequest(project.id, { remote, base });
  output(context, { project: project.name, ...result }, pullRequestText(result, t));
  return result.problem ? EXIT.failed : EXIT.done;
}

export async function apply(context: Context, name: string): Promise<void> {
  const { engine, t } = context;
  const project = await engine.projectViews.findPlanned(name);
  const applied = await engine.delivery.apply(project.id);
  const undo = commandLine("muster", "undo", project.name);
  output(context, { project: project.name, ...applied }, appliedText(applied, undo, t));
}
