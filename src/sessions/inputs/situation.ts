// Tells a run where and when it works. It is a message, and no part of the system prompt, which providers cache.
import os from "node:os";
import { asNote } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import { today } from "../../input/time-zone.ts";
import type { Confinement } from "../../tools/shell/confinement.ts";

const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = { darwin: "macOS", win32: "Windows" };

interface Situation {
  /** A planner has none if the project is to get a new folder. */
  dir: string | undefined;
  attachments: string[];
  /** The folder of the files sent in this chat, once there is one. */
  chatFolder: string | undefined;
  /** `undefined` if it has no commands of Muster's. */
  confinement: Confinement["type"] | undefined;
  hosts: string[];
  allowGit: boolean;
}

function commandsText({ confinement, hosts, allowGit }: Situation): string | undefined {
  if (confinement !== "sandbox")
    return confinement && prompt(`situation/${confinement === "withheld" ? "no-commands" : "no-sandbox"}`);
  const network = hosts.includes("*")
    ? "any host"
    : hosts.length > 0
      ? `only ${hosts.join(", ")}`
      : "no other host, so they can install nothing";
  return prompt("situation/sandbox", { network, git: allowGit ? "" : " An existing .git is read-only." });
}

export function situationNote(situation: Situation): string {
  const { dir, attachments, chatFolder } = situation;
  const lines = [
    prompt("situation/time", {
      ...today(Date.now()),
      system: `${SYSTEMS[process.platform] ?? os.type()} ${os.machine()}`,
    }),
    dir ? prompt("situation/directory", { dir }) : prompt("situation/new-directory"),
    attachments.length > 0 && attachedText(attachments),
    chatFolder && prompt("situation/chat-folder", { folder: chatFolder }),
    commandsText(situation),
  ];
  return asNote(lines.filter(Boolean).join("\n"));
}

export const attachedText = (files: string[]): string =>
  prompt("situation/attached", { files: files.map((file) => JSON.stringify(file)).join(", ") });
