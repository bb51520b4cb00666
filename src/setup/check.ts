import { type LocalizedText, type Messages, UserError } from "../i18n/messages.ts";
import type { Finding } from "./finding.ts";

type Subject = keyof Messages["doctor"]["subjects"];

/** Work can go on under a `warning`, though perhaps not as the user expects. */
export type Check = Finding<"ok" | "warning" | "failed"> & { subject: Subject };

export const ok = (subject: Subject, text?: LocalizedText): Check => ({ status: "ok", subject, text });
export const warning = (subject: Subject, text: LocalizedText): Check => ({ status: "warning", subject, text });
export const failed = (subject: Subject, text: LocalizedText): Check => ({ status: "failed", subject, text });

/** What a command would refuse is a failure, and the refusal names the fix. */
export async function checking(subject: Subject, look: () => Check[] | Promise<Check[]>): Promise<Check[]> {
  try {
    return await look();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [failed(subject, error.text)];
  }
}
