// The files sent in a chat on a channel go to a folder of that chat's own, which other chats cannot open.
import { createHash } from "node:crypto";

/** From the agent's workspace. */
export const CHATS_FOLDER = "inputs/chats";
const IN_CHAT_FOLDER = new RegExp(`^${CHATS_FOLDER}/[\\da-f]{10}(/|$)`);

export const chatFolderOf = (sessionKey: string): string =>
  `${CHATS_FOLDER}/${createHash("sha256").update(sessionKey).digest("hex").slice(0, 10)}`;

export const isInChatFolder = (file: string): boolean => IN_CHAT_FOLDER.test(file);
