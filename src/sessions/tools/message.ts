// `message`: what an agent sends to a channel besides its answer.
import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { prompt } from "../../assets.ts";
import { CHANNELS } from "../../config/accounts.ts";
import type { Deps } from "../../deps.ts";
import { causeOf, UserError } from "../../i18n/messages.ts";
import { textual } from "../../input/fields.ts";
import { resolveAddress, uploadMbAt } from "../../outbox/addresses.ts";
import { post } from "../../outbox/outbox.ts";
import { requireRoom, type SpooledFile, spool } from "../../outbox/spool.ts";
import { isWithin, permitted } from "../../tools/access.ts";
import { isPrivate } from "../../tools/browser/site.ts";
import type { Tool, ToolContext } from "../../tools/tool.ts";
import { spoken } from "../views/replies.ts";
import { defineSessionTool, mistaken } from "./define.ts";

/** OpenClaw's names for `to` and `file`. To ignore one would send the wrong thing, or to the wrong chat. */
const FOREIGN_ARGUMENTS = ["target", "media", "filePath", "path", "buffer"];

async function spoolFile({ config, access }: ToolContext, given: string, maxMb: number): Promise<SpooledFile> {
  try {
    const file = permitted(access, given, "read");
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (!isWithin(access.dir, file) || !stats?.isFile()) throw new Error(prompt("session/message-no-file"));
    if (isPrivate(path.relative(access.dir, file))) throw new Error(prompt("session/message-private-file"));
    requireRoom(stats.size, maxMb);
    return await spool(config, path.basename(file), await fs.promises.readFile(file));
  } catch (error) {
    throw new UserError((t) => t.channel.files.notSent(given, causeOf(error)));
  }
}

export function messageTool({ config, store }: Deps<"config" | "store">): Tool {
  const tool = defineSessionTool(store, {
    name: "message",
    group: "messaging",
    description:
      "Send a message or a file to a channel now. Your answer reaches this chat by itself, so do not send that. A person there cannot open a path: send the file.",
    input: z.object({
      message: z.string().optional(),
      file: z.string().optional().describe("A path in your working directory"),
      channel: z
        .string()
        .optional()
        .describe(`${CHANNELS.join(", ")}. Default: this chat's`),
      to: textual().optional().describe("The id of a chat or a channel. Default: this chat"),
      accountId: z.string().optional(),
    }),
    validate: ({ action = "send", ...others }) =>
      action === "send" && !FOREIGN_ARGUMENTS.some((name) => name in others)
        ? undefined
        : prompt("session/message-only-sends"),
    async run({ message = "", file: filePath, channel, to, accountId }, { settings, scopeId }, context) {
      const here = settings.chat?.address;
      const named = channel?.toLowerCase() ?? here?.channel;
      const text = spoken(message);
      if (!named || (text === "" && !filePath)) return mistaken(prompt("session/message-nowhere"));
      const usual = named === here?.channel ? here : undefined;
      const address = resolveAddress(config(), named, to ?? usual?.to, accountId ?? usual?.accountId);
      const file = filePath && (await spoolFile(context, filePath, uploadMbAt(config(), address)));
      return async (tx) => {
        const textId = text && (await post(tx, address, { text, isMarkdown: true }, scopeId));
        return { status: "accepted", id: file ? await post(tx, address, { file }, scopeId) : textId };
      };
    },
  });
  return { ...tool, isAvailable: ({ accounts }, depth) => depth === 0 && accounts.length > 0 };
}
