// `setup --openclaw`. Muster never edits OpenClaw's config, so the entry for it is only printed.
import fs from "node:fs";
import path from "node:path";
import { assetPath, packagePath } from "../../assets.ts";
import type { Config } from "../../config/config.ts";
import { ensureWritable } from "../../input/files.ts";
import { realPath } from "../../tools/access.ts";
import { failedItem, type Item } from "../init-home.ts";

const SKILL = path.join("skills", "muster");

function stateDirOf({ home, env }: Config): string {
  const user = home.expand(env.OPENCLAW_HOME || "~", ".");
  return home.expand(env.OPENCLAW_STATE_DIR || path.join(user, ".openclaw"), ".");
}

export const openClawConfigFile = (config: Config): string =>
  config.env.OPENCLAW_CONFIG_PATH || path.join(stateDirOf(config), "openclaw.json");

/** Links the folder, since OpenClaw ignores a SKILL.md that is itself a link out of its folder. */
export function linkSkill(config: Config): Item {
  const [subject, skill] = [path.join(stateDirOf(config), SKILL), assetPath(SKILL)];
  try {
    const found = fs.lstatSync(subject, { throwIfNoEntry: false });
    if (found && realPath(subject) === realPath(skill)) return { status: "kept", subject };
    const isOfOtherCopy =
      found?.isSymbolicLink() && path.resolve(fs.readlinkSync(subject)).endsWith(path.join("assets", SKILL));
    if (found && !isOfOtherCopy) return { status: "failed", subject, text: (t) => t.openclaw.inTheWay };
    if (found) fs.unlinkSync(subject);
    ensureWritable(path.dirname(subject), 0o700);
    fs.symlinkSync(skill, subject, "junction");
    return { status: found ? "changed" : "made", subject };
  } catch (error) {
    return failedItem(subject, error);
  }
}

/** Uses absolute paths, since OpenClaw may run as a service, with another Node and another `PATH`. */
export function mcpEntry({ home }: Config) {
  const args = [packagePath("bin/muster.js"), "mcp"];
  return { mcp: { servers: { muster: { command: process.execPath, args, env: { MUSTER_HOME: home.root } } } } };
}
