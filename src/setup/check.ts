import { asUserError, type LocalizedText, type Messages } from "../i18n/messages.ts";

/** One line of what `setup`, `doctor` or `import` reports. */
export interface Finding<Status extends string> {
  status: Status;
  subject: string;
  text?: LocalizedText;
}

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
    return [failed(subject, asUserError(error).text)];
  }
}
