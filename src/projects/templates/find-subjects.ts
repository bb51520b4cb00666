// Asks the planner's model what a plan is about. The model only points at texts, and code checks and replaces them.
import * as z from "zod";
import { asData } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import { asUserError, type LocalizedText, messagesIn } from "../../i18n/messages.ts";
import { isMap } from "../../input/fields.ts";
import { callsOf, type ModelRequest } from "../../models/conversation.ts";
import type { Meter } from "../../models/meter.ts";
import { sideCall } from "../../runtime/side-call.ts";
import { resolveAgent } from "../../sessions/setup/agent-setup.ts";
import { scopeAsPayer } from "../../sessions/store/usage.ts";
import { headAndTail } from "../../tools/long-text.ts";
import { parametersOf } from "../../tools/tool.ts";
import { INPUT_NAME, variableOf } from "../plan/input-schema.ts";
import type { Plan } from "../plan/schema.ts";
import { plannerSetup } from "../planner/setup.ts";
import { unwrapped } from "../planner/submit-plan.ts";
import type { Project } from "../store.ts";
import { mentions, proseOf, type Subject } from "./subjects.ts";

const MAX_SUBJECTS = 6;
const MAX_PLAN_CHARS = 12_000;
const TIMEOUT_MS = 90_000;

const subject = z.object({ name: z.string(), text: z.string(), description: z.string().optional() });

function soundSubjects(plan: Plan, answer: unknown): Subject[] {
  const listed = isMap(answer) ? [unwrapped(answer.inputs)].flat() : [];
  const sound: Subject[] = [];
  for (const found of listed.flatMap((one) => subject.safeParse(one).data ?? [])) {
    const next = { ...found, name: found.name.trim().replace(/\s+/g, "_"), text: found.text.trim() };
    const isRepeat = sound.some(({ name, text }) => variableOf(name) === variableOf(next.name) || text === next.text);
    // A single character would be found all over the plan.
    if (INPUT_NAME.test(next.name) && next.text.length > 1 && !isRepeat && mentions(plan, next)) sound.push(next);
  }
  return sound.slice(0, MAX_SUBJECTS);
}

/** The call is charged to the project. `cause` says why no model could be asked. */
export async function findSubjects(
  deps: Deps<"config" | "store" | "models" | "stopping">,
  project: Project,
  plan: Plan,
): Promise<{ subjects: Subject[]; cause?: LocalizedText | undefined }> {
  const config = deps.config();
  const { agent, calledModels } = resolveAgent(config, plannerSetup(config, project));
  const resolved = await deps.models.resolve(agent, calledModels).catch(asUserError);
  if (!("usable" in resolved)) return { subjects: [], cause: resolved.text };

  const parameters = parametersOf(z.object({ inputs: z.array(subject).max(MAX_SUBJECTS) }));
  const request: ModelRequest = {
    system: prompt("template/subjects"),
    messages: [{ role: "user", text: asData(headAndTail(proseOf(plan).join("\n"), MAX_PLAN_CHARS)) }],
    tools: [{ name: "name_inputs", description: "Name the texts that would differ for another subject.", parameters }],
    force: "call",
  };
  const t = messagesIn(config.language);
  let cause: LocalizedText | undefined;
  for (const model of resolved.usable) {
    const signal = AbortSignal.any([deps.stopping, AbortSignal.timeout(TIMEOUT_MS)]);
    const send = (meter: Meter) => model.answer(request, { t, signal, meter, thinking: undefined });
    const answer = await sideCall(deps, scopeAsPayer(project.id), { model: model.name, signal, send }).catch(
      (error) => {
        if (deps.stopping.aborted) throw error;
        return { cause: signal.aborted ? t.templates.noAnswer(TIMEOUT_MS / 1000) : asUserError(error).text(t) };
      },
    );
    if ("role" in answer) return { subjects: soundSubjects(plan, unwrapped(callsOf(answer)[0]?.input)) };
    cause = () => config.secrets.mask(`${model.name}: ${answer.cause}`);
  }
  return { subjects: [], cause };
}
