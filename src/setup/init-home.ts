// `setup`: writes what a home is missing, and overwrites nothing.
import fs from "node:fs";
import path from "node:path";
import { assetPath } from "../assets.ts";
import type { Config } from "../config/config.ts";
import { requireExpanded } from "../config/expand.ts";
import { builtInFile, fileIn, WORKSPACE_FILES } from "../config/workspace.ts";
import { type Language, messagesIn, UserError } from "../i18n/messages.ts";
import { ensureWritable, readText, systemCause } from "../input/files.ts";
import { defaultModel, offeredModels } from "../models/choice.ts";
import { projectsRoot } from "../projects/work-dir.ts";
import { lacksRoom } from "../store/faults.ts";
import type { Finding } from "./check.ts";
import { type ConfigEdit, withSettings } from "./edit-config.ts";

export type Item = Finding<"made" | "kept" | "changed" | "failed">;

export const failedItem = (subject: string, error: unknown): Item => ({
  status: "failed",
  subject,
  text: error instanceof UserError ? error.text : (t) => systemCause(error, t),
});

/** The initial text of an agent's prompt file. Without a built-in one, it is a comment on the file's purpose. */
export function initialText(agentId: string, name: string, language: Language | undefined): string {
  const purposes: Record<string, string> = messagesIn(language).setup.purposes;
  const builtIn = builtInFile(agentId, name);
  return builtIn ? readText(builtIn) : `<!-- ${purposes[name]} -->\n`;
}

/** The model, with a fallback from each other provider that has a key. */
export function modelSetting(config: Config, primary = defaultModel(config)): ConfigEdit[] {
  const fallbacks = offeredModels(config).filter((name) => name.split("/")[0] !== primary?.split("/")[0]);
  return primary ? [{ keys: ["agents", "defaults", "model"], value: { primary, fallbacks } }] : [];
}

function createIfMissing(subject: string, find: () => string, make: (target: string) => void): Item {
  try {
    const target = find();
    if (fs.lstatSync(target, { throwIfNoEntry: false })) return { status: "kept", subject: target };
    make(target);
    return { status: "made", subject: target };
  } catch (error) {
    return failedItem(subject, error);
  }
}

const writing = (text: () => string) => (target: string) => {
  ensureWritable(path.dirname(target), 0o700);
  try {
    fs.writeFileSync(target, text(), { flag: "wx", mode: 0o600 });
  } catch (error) {
    // The next `setup` would keep a truncated file, and an empty prompt file would replace the built-in one.
    if (lacksRoom(error)) fs.rmSync(target, { force: true });
    throw error;
  }
};

export function initHome(config: Config): Item[] {
  const { home, env, language } = config;
  const file = (target: string, text: () => string) => createIfMissing(target, () => target, writing(text));
  const makeFolder = (target: string) => ensureWritable(target, 0o700);
  const folder = (target: string) => createIfMissing(target, () => target, makeFolder);
  return [
    file(home.configFile, () => withSettings(home, modelSetting(config))),
    ...[home.activeTasks, home.doneTasks, home.templates].map(folder),
    file(path.join(home.templates, "project.json"), () => readText(assetPath("setup/project.json"))),
    createIfMissing(config.paths.projectsRoot, () => projectsRoot(config), ensureWritable),
    ...[...config.members.values()].flatMap(({ id, workspace }) => [
      ...WORKSPACE_FILES.map((name) =>
        createIfMissing(
          path.join(workspace, name),
          () => fileIn(requireExpanded(workspace, env), name) ?? path.join(workspace, name),
          writing(() => initialText(id, name, language)),
        ),
      ),
      folder(home.sessionsOf(id)),
    ]),
  ];
}
