// All that a front can do with templates, besides running one.
import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import type { Config } from "../../config/config.ts";
import { inLanguage } from "../../config/language.ts";
import type { Deps } from "../../deps.ts";
import { codeOf, type LocalizedText, messagesIn, UserError } from "../../i18n/messages.ts";
import { ensureWritable, systemCause } from "../../input/files.ts";
import { writeFile } from "../../input/write.ts";
import { standingPlanOf, withDialogueWritten } from "../follow-up/standing-plan.ts";
import { UndoneWork } from "../follow-up/undone.ts";
import { fileNameOf } from "../names.ts";
import { words } from "../orders.ts";
import { type InputValues, inputValues } from "../plan/input-schema.ts";
import { refuseIfAny } from "../plan/input-values.ts";
import type { Plan } from "../plan/schema.ts";
import { allTemplates, templateFiles, templateKey } from "../plan/templates.ts";
import { acceptPlan } from "../plan/validate.ts";
import { inputNameErrors } from "../plan/validate-inputs.ts";
import type { Project } from "../store.ts";
import { findSubjects } from "./find-subjects.ts";
import { documentOf, planAsWritten } from "./from-project.ts";
import { mentions, type Subject, withSubjectsAsInputs } from "./subjects.ts";
import { type TemplateView, templateView } from "./view.ts";

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]*$/u;

export const saveOrder = z.object({
  project: words,
  name: words,
  set: inputValues
    .optional()
    .describe("The texts of the plan that become inputs, by name. By default a model finds them"),
  force: z.boolean().optional().describe("Replaces a template of that name"),
});

function namedSubjects(plan: Plan, set: InputValues): Subject[] {
  const subjects = Object.entries(set).map(([name, text]) => ({ name, text }));
  const absent = subjects.filter((subject) => !mentions(plan, subject));
  const repeated = subjects.filter(({ text }, index) => subjects.findIndex((other) => other.text === text) < index);
  refuseIfAny([
    ...inputNameErrors([...Object.keys(plan.inputs ?? {}), ...Object.keys(set)]),
    ...subjects
      .filter(({ name }) => Object.hasOwn(plan.inputs ?? {}, name))
      .map<LocalizedText>((one) => (t) => t.templates.hasInput(one.name)),
    ...absent.map<LocalizedText>((one) => (t) => t.templates.notMentioned(one.name, one.text)),
    ...repeated.map<LocalizedText>((one) => (t) => t.templates.sameText(one.text)),
  ]);
  return subjects;
}

async function writeTemplate({ home }: Config, name: string, text: string, replaced: string | undefined) {
  const file = path.join(home.templates, `${name}.yaml`);
  ensureWritable(home.templates, 0o700);
  try {
    // First, since on some systems the two names are one file.
    if (replaced && replaced !== file) fs.renameSync(replaced, file);
    if (replaced) await writeFile(file, text);
    else fs.writeFileSync(file, text, { flag: "wx" });
  } catch (error) {
    if (codeOf(error) === "EEXIST") throw new UserError((t) => t.templates.exists(name), "untimely");
    throw new UserError((t) => t.input.unwritable(file, systemCause(error, t)));
  }
  return file;
}

export class TemplateService {
  constructor(
    private readonly deps: Deps<
      "config" | "store" | "models" | "stopping" | "projectStore" | "projectViews" | "projectHistory"
    >,
  ) {}

  /** Each template that cannot be read is a warning. */
  async list(
    language = this.deps.config().language,
  ): Promise<{ templates: TemplateView[]; warnings: LocalizedText[] }> {
    const config = inLanguage(this.deps.config(), language);
    const [files, { templates, warnings }] = [templateFiles(config), await allTemplates(config)];
    const views = [...templates].map(([name, plan]) => templateView(config, name, files.get(name) ?? "", plan));
    return { templates: views, warnings };
  }

  async save({ project: projectName, name: typed, set = {}, force }: z.output<typeof saveOrder>) {
    const [config, { store, projectStore, projectViews }] = [this.deps.config(), this.deps];
    const name = templateKey(typed);
    if (!NAME.test(name) || fileNameOf(name) !== name) throw new UserError((t) => t.templates.badName(typed));
    const project = await projectStore.loadCopy(store, (await projectViews.findPlanned(projectName)).id);
    const existing = templateFiles(config).get(name);
    if (existing && !force) throw new UserError((t) => t.templates.exists(name), "untimely");

    const undone = new UndoneWork(project, await this.deps.projectHistory.authorsOf(project.id));
    const t = messagesIn(project.fields.language ?? config.language);
    const written = withDialogueWritten(planAsWritten(standingPlanOf(project, undone)), project, t);
    const { subjects, warnings } = await this.subjectsOf(project, written, set);
    const made = withSubjectsAsInputs(written, subjects);
    const document = JSON.parse(config.secrets.mask(JSON.stringify(documentOf(made.plan))));
    const { plan } = await acceptPlan(document, config, project.name);

    const text = (await import("../../input/yaml.ts")).stringify(document, { lineWidth: 0 });
    const isOwn = existing !== undefined && path.dirname(existing) === config.home.templates;
    const file = await writeTemplate(config, name, text, isOwn ? existing : undefined);
    return { template: templateView(config, name, file, plan), warnings: [...warnings, ...made.warnings] };
  }

  /** A model is asked only if neither the person nor the plan has said what the subject is. */
  private async subjectsOf(project: Project, plan: Plan, set: InputValues) {
    if (Object.keys({ ...plan.inputs, ...set }).length > 0) return { subjects: namedSubjects(plan, set), warnings: [] };
    const { subjects, cause } = await findSubjects(this.deps, project, plan);
    const warnings: LocalizedText[] = subjects.length > 0 ? [] : [(t) => t.templates.noSubject(cause?.(t))];
    return { subjects, warnings };
  }
}
