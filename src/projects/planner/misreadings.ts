// Plans that are valid, and plainly not what was asked for. Small models make them, and no later check would notice.
import fs from "node:fs";
import path from "node:path";
import type { LocalizedText } from "../../i18n/messages.ts";
import { commandsIn, scriptsRunBy } from "../checks/shell-syntax.ts";
import type { Plan, PlannedTask } from "../plan/schema.ts";

export const EXAMPLE_DESCRIPTION =
  "Write count.py, which prints the number of words in a file, and unit tests in test_count.py.";

/** A plain name after words that say to save something so. */
const SAVED_AS =
  /(?:\b(?:save|store|write|put)[sdn]?\b[^.\n]{0,60}?\s(?:as|to|into)\s|(?:存|(?<![改重])写|输出|命名)[为成到入进在至])[:：\s"'`*“‘「【《]*([\p{L}\p{N}_/-]+\.[a-z]\w{0,4})(?![\w/]|\.\w)/giu;
/** `console.log` and `process.env` are written to as well. */
const SURELY_A_FILE =
  /\.(txt|md|[ct]sv|jsonl?|ya?ml|toml|xml|html|css|[cm]?[jt]sx?|py|sql|pdf|docx|xlsx|pptx|svg|png)$/;
const FRAMEWORK = /^[A-Z]\w+\.js$/;

/** Chinese has no spaces, so in 保存到文件诗.txt only the last character is surely a part of the name. */
const surePartOf = (name: string) => /(\p{Script=Han}|[^/\p{Script=Han}]+)\.\w+$/u.exec(name)?.[0] ?? name;

const isIn = (dir: string | undefined, file: string) => dir !== undefined && fs.existsSync(path.join(dir, file));

const folded = (text: string) => text.normalize("NFC").toLowerCase();

const namesToSave = (request: string): string[] =>
  [...request.matchAll(SAVED_AS)].map(([, name = ""]) => name).filter((name) => !FRAMEWORK.test(name));

/** The files that the request says to save, that the planner's assumptions speak of, and that were not written. */
export function filesAssumedAway(request: string, assumptions: string[], written: string[]): string[] {
  return [...new Set(namesToSave(request))].filter((name) => {
    const part = folded(surePartOf(name));
    return (
      assumptions.some((text) => folded(text).includes(part)) && !written.some((file) => folded(file).endsWith(part))
    );
  });
}

/** A request may be misread here too, so the planner can overrule this in its assumptions, which the user reads. */
function renamedFiles(request: string, { tasks, assumptions = [] }: Plan, dir: string | undefined): LocalizedText[] {
  const outputs = tasks.flatMap(({ outputs = [] }) => outputs).map((output) => path.posix.basename(folded(output)));
  const briefs = folded(tasks.map(({ description, run = "" }) => `${description} ${run}`).join("\n"));
  const unasked = outputs.filter((output) => !folded(request).includes(output));
  return namesToSave(request).flatMap((name): LocalizedText[] => {
    const part = folded(surePartOf(name));
    if (isIn(dir, name) || outputs.some((output) => output.endsWith(part))) return [];
    // The file may be one that a program is to write, which a brief then names.
    const isBriefed = briefs.includes(part);
    const standIns = unasked.filter(
      (output) => path.extname(output) === path.extname(part) && !(isBriefed && briefs.includes(output)),
    );
    const [standIn] = standIns;
    if (!standIn && (isBriefed || !SURELY_A_FILE.test(part))) return [];
    const explains = (text: string) => text.includes(part) && (!standIn || standIns.some((one) => text.includes(one)));
    return assumptions.map(folded).some(explains) ? [] : [(t) => t.plan.renamedFile(name, standIn)];
  });
}

/** Only the very first command of a plan can be known to find the directory as it is now. */
function missingScriptOf({ run, dependsOn }: PlannedTask, dir: string | undefined): string | undefined {
  const [first = []] = run && dependsOn.length === 0 ? commandsIn(run) : [];
  const isMissing = (file: string) =>
    /^[\p{L}\p{N}._/-]+\.\w+$/u.test(file) && !path.isAbsolute(file) && !isIn(dir, file);
  return scriptsRunBy(run ?? "").find((file) => first.includes(file) && isMissing(file));
}

export function misreadingsOf(request: string, plan: Plan, dir: string | undefined): LocalizedText[] {
  const { tasks, setup } = plan;
  const errors: LocalizedText[] = [];
  for (const task of tasks) {
    const script = setup?.length ? undefined : missingScriptOf(task, dir);
    if (script) errors.push((t) => t.plan.nobodyWrites(task.id, script));
    if (task.description.trim() === EXAMPLE_DESCRIPTION) errors.push((t) => t.plan.copiedExample(task.id));
  }
  return [...errors, ...renamedFiles(request, plan, dir)];
}
