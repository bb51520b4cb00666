import fs from "node:fs";
import path from "node:path";
import type { Config } from "../../config/config.ts";
import { UserError } from "../../i18n/messages.ts";
import { ensureWritable, isYaml, systemCause } from "../../input/files.ts";
import { writeFile } from "../../input/write.ts";
import { completedPlan, type Proposal, type RunOptions } from "../../projects/launch.ts";
import { type RunFlags, runOptionsOf } from "../../projects/options.ts";
import { afresh } from "../../projects/plan/import-state.ts";
import { parseAssignments, refuseInputs, withInputValues } from "../../projects/plan/input-values.ts";
import { planFromTemplate } from "../../projects/plan/templates.ts";
import { readPlan } from "../../projects/plan/validate.ts";
import { asJson } from "../../projects/views/mirror.ts";
import { type Context, EXIT, type ExitCode, printFailure, warn } from "../context.ts";
import { offerCurrentFolder } from "../current-folder.ts";
import {
  askToStart,
  cancelRequest,
  type FollowFlags,
  followPlanning,
  followRequest,
  followUnseen,
  isAttended,
  launch,
  printRequest,
  submit,
} from "../follow.ts";
import { mermaidOf, planView } from "../plan-view.ts";

type StartFlags = FollowFlags & { plan?: string; template?: string; set?: string[]; fresh?: boolean };
type PlanFlags = RunFlags & { check?: string; template?: string; set?: string[]; out?: string; graph?: boolean };

interface Source {
  file?: string | undefined;
  template?: string | undefined;
  fresh?: boolean | undefined;
  set?: string[] | undefined;
  /** A file is valid without the values of its inputs. */
  isCheckOnly?: boolean;
}

function requireOneSource(request: string, { file, template }: Source, fileFlag: string): void {
  if (file ? request || template : !request && !template) throw new UserError((t) => t.cli.requestOrFile(fileFlag));
  if (!template && /\.(json5?|ya?ml)$/i.test(request) && fs.existsSync(request))
    throw new UserError((t) => t.cli.requestIsFile(request, fileFlag));
}

async function proposalFrom(config: Config, text: string, options: RunOptions, source: Source) {
  const { file, template, fresh, isCheckOnly } = source;
  const set = parseAssignments(source.set);
  if (file) {
    const given = await readPlan(file, config);
    const { plan: written, items, warnings } = fresh ? afresh(given) : given;
    const plan = isCheckOnly && written.inputs && !source.set ? written : withInputValues(config, written, set);
    return {
      plan,
      items,
      name: plan.project ?? path.parse(file).name,
      origin: "file",
      options,
      warnings,
    } satisfies Proposal;
  }
  if (!template) return void refuseInputs(set);
  const plan = await planFromTemplate(config, template, text, set);
  return { plan, name: plan.project ?? template, origin: "made-up", options } satisfies Proposal;
}

export async function run(context: Context, text: string, flags: StartFlags): Promise<ExitCode> {
  const { engine, terminal } = context;
  const source = { file: flags.plan, template: flags.template, fresh: flags.fresh, set: flags.set };
  requireOneSource(text, source, "--plan");
  const options = runOptionsOf(engine.config, { ...flags, ask: flags.ask ?? isAttended(context, flags) });
  const asks = terminal.canAsk && !flags.yes && !flags.plan;
  if (asks) options.dir ??= await offerCurrentFolder(context, "newFolder");
  const proposal = await proposalFrom(engine.config, text, options, source);
  if (proposal)
    return asks ? askToStart(context, proposal, flags) : followUnseen(context, await launch(context, proposal), flags);
  const request = await engine.projects.prepareRequest(text, options, { approval: asks ? "terminal" : "nobody" });
  return followRequest(context, await submit(context, request), flags);
}

export async function followUp(context: Context, name: string, text: string, flags: FollowFlags): Promise<ExitCode> {
  const { engine, terminal } = context;
  const project = await engine.projectViews.findPlanned(name);
  const options = runOptionsOf(engine.config, { ...flags, ask: flags.ask ?? isAttended(context, flags) });
  const approval = terminal.canAsk && !flags.yes ? "terminal" : "nobody";
  const request = await engine.projects.prepareFollowUp(project, text, options, { approval });
  return followRequest(context, await submit(context, request), flags);
}

export async function plan(context: Context, text: string, flags: PlanFlags): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  const source = { file: flags.check, template: flags.template, set: flags.set, isCheckOnly: true };
  requireOneSource(text, source, "--check");
  const { out } = flags;
  if (out && flags.check) throw new UserError((t) => t.cli.checkWritesNothing);
  if (out) ensureWritable(path.dirname(path.resolve(out)));

  const options = runOptionsOf(engine.config, { ...flags, ask: terminal.canAsk });
  let proposal: Proposal | undefined = await proposalFrom(engine.config, text, options, source);
  if (!proposal) {
    const request = await engine.projects.prepareRequest(text, options, { approval: "terminal", isForPlanOnly: true });
    const view = await followPlanning(context, await submit(context, request), {});
    if (!("file" in view) && view.status === "waiting") {
      await cancelRequest(context, view.id);
      return printFailure(context, t.cli.declined);
    }
    if (!("file" in view) && view.status !== "awaiting-approval") return printRequest(context, view);
    proposal = await engine.projects.proposalOf(view.id).finally(() => cancelRequest(context, view.id));
  }
  warn(context, proposal.warnings ?? []);
  const planned = await completedPlan(engine.config, proposal);

  if (context.json) terminal.printJson(flags.graph ? { ...planned, graph: mermaidOf(planned) } : planned);
  else if (flags.graph) terminal.print(mermaidOf(planned));
  else if (flags.check) terminal.print(t.cli.planIsValid(flags.check, t.view.tasks(planned.tasks.length)));
  else terminal.print(planView(proposal.name, planned, engine.config, t));
  if (out) {
    const content = isYaml(out) ? (await import("../../input/yaml.ts")).stringify(planned) : asJson(planned);
    await writeFile(out, content).catch((error) => {
      throw new UserError((t) => t.input.unwritable(out, systemCause(error, t)));
    });
    terminal.log(t.cli.planWritten(out));
  }
  return EXIT.done;
}
