// `/template`, and the flags with which `/dispatch` runs one.

import { localizeAll, UserError } from "../../i18n/messages.ts";
import {
  firstWord,
  requireTopLevel,
  runSlash,
  type SlashCommand,
  type SlashCommands,
} from "../../sessions/commands/slash.ts";
import { parseAssignments } from "../plan/input-values.ts";
import type { TemplateService } from "../templates/service.ts";
import { flagsFor, templateText } from "../templates/view.ts";

/** A phone turns two hyphens into a dash, and straight quotes into curly ones. */
const FLAG = /^(?:--|—)(?:force|(template|set)(?:=|\s+)((?:["“][^"”]*["”]|(?<=[\s=＝])'[^']*'|[^\s"“])+))(?:\s+|$)/i;
const QUOTED = /["“]([^"”]*)["”]|(?<=^|[=＝])'([^']*)'/g;

/** Reads the flags at the start of a text. The rest stays as it was typed. */
export function leadingFlags(text: string) {
  const found = { template: [] as string[], set: [] as string[] };
  let [rest, force] = [text.trim(), false];
  for (let match = FLAG.exec(rest); match; match = FLAG.exec(rest)) {
    const [whole, flag, value = ""] = match;
    if (flag) found[flag.toLowerCase() === "set" ? "set" : "template"].push(value.replace(QUOTED, "$1$2"));
    else force = true;
    rest = rest.slice(whole.length);
  }
  // A flag after a value that lacks its quotes, or after the request, must not pass for a part of the request.
  const isGarbled = (rest !== text.trim() ? /(^|\s)(--|—)(template|set)\b/i : /^(--|—)(template|set)\b/i).test(rest);
  if (isGarbled) throw new UserError((t) => t.templates.flagsFirst);
  return { template: found.template.at(-1), set: parseAssignments(found.set), force, rest };
}

export function templateCommand(templates: TemplateService): SlashCommand {
  const commands: SlashCommands = {
    async list(_, { t }) {
      const listed = await templates.list();
      return [...listed.templates.map((one) => templateText(one, t)), ...localizeAll(listed.warnings, t)].join("\n");
    },
    async save(text, { caller, t }) {
      const [project, afterProject] = firstWord(text);
      const [name, afterName] = firstWord(afterProject);
      const { set, force, rest } = leadingFlags(afterName);
      if (!name || rest) throw new UserError((t) => t.slash.usage('/template save PROJECT NAME [--set NAME="TEXT"]'));
      requireTopLevel(caller);
      const { template, warnings } = await templates.save({ project, name, set, force });
      const saved = t.templates.saved(template.file, `/dispatch ${flagsFor(template)}`);
      return [templateText(template, t), saved, ...localizeAll(warnings, t)].join("\n");
    },
  };
  return (text, context) => runSlash(commands, "/template ", text || "list", context);
}
