import { en } from "./en.ts";
import { zh } from "./zh.ts";

/** All user-facing text. The English catalogue defines the type, so a missing translation does not compile. */
export type Messages = typeof en;

export type Language = "en" | "zh";

export const messagesIn = (language: Language = "en"): Messages => ({ en, zh })[language];

/** A message that is localised only when it is shown. */
export type LocalizedText = (t: Messages) => string;

/** The log of background work. `fields` are structured data. */
export type Log = Record<"info" | "warn", (fields: object, text: LocalizedText) => void>;

export const cutShort = (texts: readonly LocalizedText[], limit = 50): LocalizedText[] =>
  texts.length > limit ? [...texts.slice(0, limit), (t) => t.input.more(texts.length - limit)] : [...texts];

/** Every list of errors or warnings is rendered here, so that no input can make one fill a screen or a prompt. */
export const localizeAll = (texts: readonly LocalizedText[], t: Messages): string[] =>
  cutShort(texts).map((text) => text(t));

/** Bad usage, config or input. Nothing was started or changed, and the text names the cause and the fix. */
export class UserError extends Error {
  constructor(
    readonly text: LocalizedText,
    /** `missing`: the target does not exist. `untimely`: it exists, but its state does not allow the action. */
    readonly kind: "invalid" | "missing" | "untimely" = "invalid",
  ) {
    super(text(en));
  }
}

/** For a `catch` that handles only a `UserError`: any other error is thrown again. */
export function asUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  throw error;
}

export const causeOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The code of a system error, such as `ENOENT`. */
export const codeOf = (error: unknown): unknown => (error instanceof Error && "code" in error ? error.code : undefined);
