import { useState } from "react";
import { useT } from "../data/preferences.ts";
import { DialogAction } from "../parts/action.tsx";
import { Field } from "../parts/form.tsx";
import { AgentOptions } from "../parts/labels.tsx";

const TIMINGS = ["cron", "every", "at"] as const;
const EXAMPLES: Record<string, string> = { cron: "0 9 * * 1-5", every: "30m", at: "2030-01-31 09:00" };

const bodyOf = ({ timing = "cron", when, agent, text, ...rest }: Record<string, string>) => ({
  ...rest,
  [timing]: when,
  ...(agent ? { agent, message: text } : { request: text }),
});

export function NewJob() {
  const { schedules } = useT().ui;
  const [timing, setTiming] = useState("cron");
  return (
    <DialogAction
      label={schedules.add}
      question={schedules.add}
      confirm={schedules.save}
      look="primary"
      path="/v1/cron"
      bodyOf={bodyOf}
      onDone={() => setTiming("cron")}
    >
      <Field label={schedules.name}>
        <input name="name" required />
      </Field>
      <div className="fields">
        <Field label={schedules.repeats}>
          <select name="timing" onChange={({ target }) => setTiming(target.value)}>
            {TIMINGS.map((one) => (
              <option key={one} value={one}>
                {schedules.timings[one]}
              </option>
            ))}
          </select>
        </Field>
        <Field label={schedules.when}>
          <input name="when" placeholder={EXAMPLES[timing]} required />
        </Field>
      </div>
      {timing !== "every" && (
        <Field label={schedules.zone}>
          <input name="tz" defaultValue={Intl.DateTimeFormat().resolvedOptions().timeZone} />
        </Field>
      )}
      <Field label={schedules.work}>
        <select name="agent">
          <option value="">{schedules.team}</option>
          <AgentOptions />
        </select>
      </Field>
      <Field label={schedules.text}>
        <textarea name="text" rows={3} required />
      </Field>
    </DialogAction>
  );
}
