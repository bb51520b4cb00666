// `muster diff`, `undo`, `redo` and `versions`.

import { revertedText, statText } from "../../history/texts.ts";
import type { Verb } from "../../history/undo/revert.ts";
import { timeText } from "../../i18n/figures.ts";
import { commandLine } from "../../projects/views/next-steps.ts";
import { shellQuoted } from "../../tools/shell/shell-quote.ts";
import { type Context, output } from "../context.ts";
import { paint, type Style, sanitize } from "../terminal.ts";

const STYLES: [RegExp, Style][] = [
  [/^(diff --git|--- ("?a\/|\/dev)|\+\+\+ ("?b\/|\/dev))/, "bold"],
  [/^@@/, "cyan"],
  [/^\+/, "green"],
  [/^-/, "red"],
];

function coloured(line: string): string {
  const [, style] = STYLES.find(([pattern]) => pattern.test(line)) ?? [];
  return style ? paint(process.stdout, style, line) : line;
}

export async function diff(
  context: Context,
  name: string,
  { stat, round }: { stat?: boolean; round?: string },
): Promise<void> {
  const { engine, terminal, json, t } = context;
  const project = await engine.projectViews.findPlanned(name);
  const diffs = await engine.projectHistory.diff(
    project.id,
    round === undefined ? round : Number(round.normalize("NFKC")),
  );
  if (json)
    return terminal.printJson({
      project: project.name,
      files: stat ? diffs.map(({ patch: _, ...file }) => file) : diffs,
    });
  if (diffs.length === 0) return terminal.log(t.history.noChanges);
  if (stat) return terminal.print(statText(diffs, t));
  for (const { path, change, patch } of diffs) {
    if (!patch) terminal.log(path + t.history.kinds[change], "yellow");
    // Into a file or a pipe it goes byte for byte, so that it can be applied.
    else if (!process.stdout.isTTY) process.stdout.write(patch);
    else terminal.printStyled(sanitize(patch).replace(/\n$/, "").split("\n").map(coloured).join("\n"));
  }
}

export async function revert(context: Context, name: string, verb: Verb, { keepBoth = false }): Promise<void> {
  const { engine, t } = context;
  const project = await engine.projectViews.findPlanned(name);
  const reverted = await engine.projectHistory.revert(project.id, verb, { keepBoth });
  const reverse = commandLine("muster", verb === "undo" ? "redo" : "undo", project.name);
  output(context, { project: project.name, ...reverted }, revertedText(reverted, verb, reverse, t));
}

export async function versions(context: Context, file: string, { save }: { save?: string }): Promise<void> {
  const { engine, t } = context;
  const texts = t.history.versions;
  if (save !== undefined) {
    const saved = await engine.saveVersion(file, Number(save.normalize("NFKC")));
    return output(context, { saved }, texts.saved(saved));
  }
  const found = (await engine.versionsOf(file)).map(({ bytes, modifiedAt }, index) => ({
    number: index + 1,
    modified: new Date(modifiedAt).toISOString(),
    bytes,
  }));
  const lines = found.map(({ number, modified, bytes }) => texts.line(number, timeText(Date.parse(modified)), bytes));
  const hint = found.length > 0 ? texts.toSave(`muster versions ${shellQuoted(file)} --save N`) : texts.none(file);
  output(context, { versions: found }, [...lines, hint].join("\n"));
}
