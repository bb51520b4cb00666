import { useState } from "react";

/** What a person has typed, kept through a reload and a look at another view. Setting nothing drops it. */
export function useDraft<Value>(key: string, initial: Value): [Value, (value?: Value) => void] {
  const [draft, setDraft] = useState<Value | undefined>(
    () => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined,
  );
  function keep(value?: Value) {
    setDraft(value);
    sessionStorage.setItem(key, JSON.stringify(value ?? null));
  }
  return [draft ?? initial, keep];
}
