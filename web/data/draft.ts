// Unsent input, kept across reloads and navigation.
import { signal } from "./signal.ts";

const drafts = signal(JSON.parse(sessionStorage.getItem("drafts") ?? "{}"));

export const draftOf = <Value>(key: string): Value | undefined => drafts.get()[key];

/** Without a value, deletes the draft. */
export function saveDraft(key: string, value?: unknown): void {
  drafts.set({ ...drafts.get(), [key]: value });
  sessionStorage.setItem("drafts", JSON.stringify(drafts.get()));
}

export const useDraft = <Value>(key: string, initial: Value): [Value, (value?: Value) => void] => [
  drafts.useValue()[key] ?? initial,
  (value) => saveDraft(key, value),
];
