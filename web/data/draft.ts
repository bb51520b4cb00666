// What a person has typed, kept through a reload and a look at another view.
import { signal } from "./signal.ts";

const drafts = signal(JSON.parse(sessionStorage.getItem("drafts") ?? "{}"));

export const draftOf = <Value>(key: string): Value | undefined => drafts.get()[key];

/** Keeping nothing drops it. */
export function keepDraft(key: string, value?: unknown): void {
  drafts.set({ ...drafts.get(), [key]: value });
  sessionStorage.setItem("drafts", JSON.stringify(drafts.get()));
}

export const useDraft = <Value>(key: string, initial: Value): [Value, (value?: Value) => void] => [
  drafts.useValue()[key] ?? initial,
  (value) => keepDraft(key, value),
];
