import type { LocalizedText } from "../i18n/messages.ts";

/** One line of what `setup`, `doctor` or `import` reports. */
export interface Finding<Status extends string> {
  status: Status;
  subject: string;
  text?: LocalizedText;
}
