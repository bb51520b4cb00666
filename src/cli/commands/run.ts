// `muster run` and `muster plan`.
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../i18n/messages.ts";
import { ensureWritable, isYaml, systemCause } from "../../input/files.ts";
import { writeFile } from "../../input/write.ts";
import {
  completedPlan,
  type Draft,
  draftProject,
  type Proposal,
  prepareDir,
  startProject,
} from "../../projects/launch.ts";
import { type RunFlags, runOptionsOf } from "../../projects/options.ts";
import { planCaveats } from "../../projects/plan/caveats.ts";
import { planFromTemplate } from "../../projects/plan/templates.ts";
import { readPlan } from "../../projects/plan/validate.ts";
import {
  dropPlanning,
  failPlanning,
  finishPlanning,
  preparePlanning,
  type Request,
} from "../../projects/planner/requests.ts";
import type { ProjectRef } from "../../projects/store.ts";
import { asJson } from "../../projects/views/mirror.ts";
import { type Context, EXIT, type ExitCode, giveUp, seeThrough, warn } from "../context.ts";
import { mermaidOf, planView } from "../plan-view.ts";

interface Source {
  file?: string | undefined;
  template?: string | undefined;
}

function requireOneSource(request: string, { file, template }: Source, fileFlag: string): void {
  if (file ? request || template : !request) throw new UserError((t) => t.cli.requestOrFile(fileFlag));
}

/** A plan from a file, from a template or from the planner. */
async function propose(
  context: Context,
  request: Request,
  { file, template }: Source,
): Promise<Proposal | { error: string }> {
  const { engine, progress, t } = context;
  const { options } = request;
  if (file) {
    const { plan, items, warnings } = await readPlan(file, engine.config);
    return { plan, items, name: plan.project ?? path.parse(file).name, origin: "file", options, warnings };
  }
  if (template) {
    const plan = await planFromTemplate(engine.config, template, request.text);
    return { plan, name: plan.project ?? template, origin: "made-up", options };
  }
  const { scopeId, warnings, queue } = await preparePlanning(engine, request);
  warn(context, warnings);
  await engine.store.transact(queue);
  const proposal = await progress.whilePlanning(scopeId, finishPlanning(engine, scopeId));
  if ("plan" in proposal) return proposal;
  return { error: await failPlanning(engine, scopeId, t.cli.noPlan(proposal.error)) };
}

function repositoryAround(dir: string): string | undefined {
  if (fs.existsSync(path.join(dir, ".git"))) return dir;
  return path.dirname(dir) === dir ? undefined : repositoryAround(path.dirname(dir));
}

async function isWanted({ engine, terminal, t }: Context, draft: Draft): Promise<boolean> {
  const notes = await planCaveats(engine, draft, t);
  terminal.tell(`\n${planView(draft.name, draft.plan, engine.config, t)}\n\n${notes.join("\n")}\n`);
  return terminal.confirm(t.cli.startIt, true);
}

export async function run(
  context: Context,
  text: string,
  flags: RunFlags & { plan?: string; template?: string; yes?: boolean; ui?: boolean },
): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  const source = { file: flags.plan, template: flags.template };
  requireOneSource(text, source, "--plan");
  const options = runOptionsOf(engine.config, flags);
  const asks = terminal.canAsk && !flags.yes && !flags.plan;
  const repository = asks && !options.dir && repositoryAround(path.resolve());
  if (repository && (await terminal.confirm(t.cli.workInRepository(repository), false))) options.dir = repository;
  // Before the planner is paid for.
  if (!flags.plan && !flags.template) prepareDir(engine.config, options.dir);

  const proposal = await propose(context, { text, options, isApproved: !asks }, source);
  if ("error" in proposal) return giveUp(context, proposal.error);
  const project = await launch(context, proposal, asks);
  return project ? follow(context, project, flags) : giveUp(context, t.cli.declined);
}

export const follow = async (context: Context, project: ProjectRef, { ui }: { ui?: boolean }): Promise<ExitCode> =>
  ui ? (await import("./dashboard.ts")).withDashboard(context, project) : seeThrough(context, project);

/** Starts the project, unless it is refused or the person says no. */
export async function launch(context: Context, proposal: Proposal, asks: boolean) {
  const { engine } = context;
  const drop = () => proposal.scopeId && dropPlanning(engine, proposal.scopeId);
  try {
    const draft = await draftProject(engine, proposal);
    warn(context, draft.warnings);
    if (!asks || (await isWanted(context, draft))) return await startProject(engine, draft);
  } catch (error) {
    if (error instanceof UserError) await drop();
    throw error;
  }
  await drop();
  return undefined;
}

export async function plan(
  context: Context,
  text: string,
  flags: RunFlags & { check?: string; template?: string; out?: string; graph?: boolean },
): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  const source = { file: flags.check, template: flags.template };
  requireOneSource(text, source, "--check");
  const { out } = flags;
  if (out && flags.check) throw new UserError((t) => t.cli.checkWritesNothing);
  if (out) ensureWritable(path.dirname(path.resolve(out)));

  const proposal = await propose(
    context,
    { text, options: runOptionsOf(engine.config, flags), isApproved: false },
    source,
  );
  if ("error" in proposal) return giveUp(context, proposal.error);
  if (proposal.scopeId) await dropPlanning(engine, proposal.scopeId);
  warn(context, proposal.warnings ?? []);
  const planned = await completedPlan(engine.config, proposal);

  if (context.json) terminal.printJson(flags.graph ? { ...planned, graph: mermaidOf(planned) } : planned);
  else if (flags.graph) terminal.print(mermaidOf(planned));
  else if (flags.check) terminal.print(t.cli.planIsValid(flags.check, t.view.tasks(planned.tasks.length)));
  else terminal.print(planView(proposal.name, planned, engine.config, t));
  if (out) {
    await writeFile(
      out,
      isYaml(out) ? (await import("../../input/yaml.ts")).stringify(planned) : asJson(planned),
    ).catch((error) => {
      throw new UserError((t) => t.input.unwritable(out, systemCause(error, t)));
    });
    terminal.tell(t.cli.planWritten(out));
  }
  return EXIT.done;
}
