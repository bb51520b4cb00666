import { useT } from "../data/preferences.ts";
import { Field } from "./form.tsx";

export function CapFields({ given = {} }: { given?: Record<string, string> }) {
  const { home } = useT().ui;
  return (
    <>
      <Field label={home.maxTokens}>
        <input name="maxTokens" inputMode="numeric" defaultValue={given.maxTokens} />
      </Field>
      <Field label={home.maxCost}>
        <input name="maxCost" inputMode="decimal" defaultValue={given.maxCost} />
      </Field>
    </>
  );
}
