// Prints what `setup`, `doctor` and `import` have found.
import stringWidth from "string-width";
import type { Messages } from "../i18n/messages.ts";
import type { Finding } from "../setup/check.ts";
import type { Front } from "./context.ts";
import { oneLine, paint, type Style, sanitize } from "./terminal.ts";

type Status = keyof Messages["findings"];

const STYLES: Record<Status, Style> = {
  ok: "green",
  made: "green",
  changed: "green",
  imported: "green",
  kept: "dim",
  off: "yellow",
  warning: "yellow",
  "left-out": "yellow",
  failed: "red",
};

/** Lines are never truncated, since a line ends with the fix. */
export function printFindings({ terminal, t, json }: Front, findings: Finding<Status>[]): void {
  const localized = findings.map(({ status, subject, text }) => ({ status, subject, text: text?.(t) }));
  if (json) return void terminal.printJson(localized);
  const width = Math.max(...findings.map(({ status }) => stringWidth(t.findings[status])));
  for (const { status, subject, text } of localized) {
    const label = t.findings[status] + " ".repeat(width - stringWidth(t.findings[status]));
    const detail = text ? `: ${sanitize(text).replaceAll("\n", `\n${" ".repeat(width + 2)}`)}` : "";
    terminal.printStyled(`${paint(process.stdout, STYLES[status], label)}  ${oneLine(subject)}${detail}`);
  }
}
