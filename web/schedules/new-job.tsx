import type { TemplateView } from "../../src/projects/templates/view.ts";
import { useDraft } from "../data/draft.ts";
import { useLiveQuery } from "../data/live.ts";
import { useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import { Field, Form } from "../parts/form.tsx";
import { AgentOptions } from "../parts/labels.tsx";
import { ErrorMessage } from "../parts/states.tsx";
import { fieldsOf, firstTiming, type Timing } from "./timing.ts";
import { TimingFields } from "./timing-fields.tsx";

/** No agent's id has a colon. */
const TEMPLATE = "template:";
const NOT_BLANK = ".*\\S.*";

interface Draft {
  name: string;
  timing: Timing;
  /** An agent's id, a template's name after `TEMPLATE`, or nothing for the team. */
  goesTo: string;
  text: string;
  inputs: Record<string, string>;
}

/** The form is open for as long as it has a draft. */
export function useJobDraft() {
  const [draft, setDraft] = useDraft<Draft | undefined>("new schedule", undefined);
  const open = () => setDraft({ name: "", timing: firstTiming(), goesTo: "", text: "", inputs: {} });
  return { draft, setDraft, open };
}

function workOf({ goesTo, text, inputs }: Draft, template: TemplateView | undefined) {
  if (!template) return goesTo ? { agent: goesTo, message: text } : { request: text };
  if (template.needsRequest) return { template: template.name, request: text };
  const given = template.inputs.flatMap(({ name }) => (inputs[name]?.trim() ? [[name, inputs[name]]] : []));
  return { template: template.name, set: Object.fromEntries(given) };
}

export function NewJob({ draft }: { draft: Draft }) {
  const { ui, jobs } = useT();
  const { schedules } = ui;
  const { setDraft } = useJobDraft();
  const { data: templates } = useLiveQuery<TemplateView[]>("/v1/templates");
  const { mutate, isPending, error, reset } = useApiMutation(() => setDraft());
  const template = templates?.find(({ name }) => TEMPLATE + name === draft.goesTo);
  const timing = fieldsOf(draft.timing);
  function change(part: Partial<Draft>) {
    if (error) reset();
    setDraft({ ...draft, ...part });
  }
  const bound = (name: "name" | "goesTo" | "text") => ({
    value: draft[name],
    onChange: ({ target }: { target: { value: string } }) => change({ [name]: target.value }),
  });
  const add = () => mutate({ path: "/v1/cron", body: { name: draft.name, ...timing, ...workOf(draft, template) } });
  const hasText = (template && !template.needsRequest) || draft.text.trim() !== "";
  return (
    <Form className="card sheet stack new-job" aria-label={schedules.add} isReadOnly={isPending} onSend={add}>
      <h2>{schedules.add}</h2>
      <div className="fields">
        <Field label={schedules.name}>
          {/* biome-ignore lint/a11y/noAutofocus: the button that opens the form has gone */}
          <input autoFocus required pattern={NOT_BLANK} maxLength={100} {...bound("name")} />
        </Field>
        <Field label={schedules.work}>
          <select {...bound("goesTo")}>
            <option value="">{schedules.team}</option>
            <optgroup label={jobs.agents}>
              <AgentOptions />
            </optgroup>
            <optgroup label={jobs.templates}>
              {templates?.map(({ name }) => (
                <option key={name} value={TEMPLATE + name}>
                  {name}
                </option>
              ))}
            </optgroup>
          </select>
        </Field>
      </div>
      {template?.inputs.map(({ name, description = name, required, default: fallback, example }) => (
        <Field key={name} label={required ? description : jobs.optional(description)}>
          <textarea
            rows={1}
            required={required}
            placeholder={fallback ?? example}
            value={draft.inputs[name] ?? ""}
            onChange={({ target }) => change({ inputs: { ...draft.inputs, [name]: target.value } })}
          />
        </Field>
      ))}
      {(!template || template.needsRequest) && (
        <Field label={schedules.text}>
          <textarea className="brief" required maxLength={100_000} {...bound("text")} />
        </Field>
      )}
      <TimingFields timing={draft.timing} onChange={(part) => change({ timing: { ...draft.timing, ...part } })} />
      <ErrorMessage text={error?.message} />
      <div className="buttons end">
        <button type="button" onClick={() => setDraft()}>
          {jobs.cancel}
        </button>
        <button type="submit" className="primary" disabled={isPending || !timing || !hasText}>
          {schedules.save}
        </button>
      </div>
    </Form>
  );
}
