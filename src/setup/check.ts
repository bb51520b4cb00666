import { type LocalizedText, type Messages, UserError } from "../i18n/messages.ts";
import type { Finding } from "./finding.ts";

type Subject = keyof Messages["doctor"]["subjects"];

/** A `warning` does not prevent work, but the result may surprise the user. */
export type Check = Finding<"ok" | "warning" | "failed"> & { subject: Subject };

export const ok = (subject: Subject, text?: LocalizedText): Check => ({ status: "ok", subject, text });
export const warning = (subject: Subject, text: LocalizedText): Check => ({ status: "warning", subject, text });
export const failed = (subject: Subject, text: LocalizedText): Check => ({ status: "failed", subject, text });

/** Reports a `UserError` as a failed check. Its text names the fix. */
export async function checking(subject: Subject, run: () => Check[] | Promise<Check[]>): Promise<Check[]> {
  try {
    return await run();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [failed(subject, error.text)];
  }
}
