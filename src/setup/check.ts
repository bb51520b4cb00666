import { type Messages, Refusal, type Text } from "../i18n/messages.ts";
import type { Finding } from "./finding.ts";

type Subject = keyof Messages["doctor"]["subjects"];

/** Work can go on under a `warning`, though perhaps not as the user expects. */
export type Check = Finding<"ok" | "warning" | "failed"> & { subject: Subject };

export const ok = (subject: Subject, text?: Text): Check => ({ status: "ok", subject, text });
export const warning = (subject: Subject, text: Text): Check => ({ status: "warning", subject, text });
export const failed = (subject: Subject, text: Text): Check => ({ status: "failed", subject, text });

/** What a command would refuse is a failure, and the refusal names the fix. */
export async function checking(subject: Subject, look: () => Check[] | Promise<Check[]>): Promise<Check[]> {
  try {
    return await look();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [failed(subject, error.text)];
  }
}
