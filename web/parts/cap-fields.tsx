import { useT } from "../data/preferences.ts";
import { Field } from "./form.tsx";

export function CapFields() {
  const { home } = useT().ui;
  return (
    <>
      <Field label={home.maxTokens}>
        <input name="maxTokens" inputMode="numeric" />
      </Field>
      <Field label={home.maxCost}>
        <input name="maxCost" inputMode="decimal" />
      </Field>
    </>
  );
}
