// `message`: what an agent sends to a channel besides its answer.
import * as z from "zod";
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import { textual } from "../../input/fields.ts";
import { resolveAddress } from "../../outbox/addresses.ts";
import { post } from "../../outbox/outbox.ts";
import type { Tool } from "../../tools/tool.ts";
import { spoken } from "../replies.ts";
import { defineSessionTool, mistaken } from "./define.ts";

export function messageTool({ config, store }: Deps<"config" | "store">): Tool {
  const tool = defineSessionTool(store, {
    name: "message",
    group: "messaging",
    description: "Send a message to a channel now. Your answer reaches this chat by itself, so do not send that.",
    input: z.object({
      message: z.string(),
      channel: z.string().optional().describe("discord, telegram or webhook. Default: this chat's"),
      to: textual().optional().describe("The id of a chat or a channel. Default: this chat"),
      accountId: z.string().optional(),
    }),
    // OpenClaw's name for `to`, and its other actions, must not end as a message to this chat.
    objection: ({ action = "send", target }) =>
      action === "send" && target === undefined ? undefined : prompt("session/message-only-sends"),
    async run({ message, channel, to, accountId }, { settings, scopeId }) {
      const here = settings.chat?.address;
      const named = channel?.toLowerCase() ?? here?.channel;
      const text = spoken(message);
      if (!named || text === "") return mistaken(prompt("session/message-nowhere"));
      const usual = named === here?.channel ? here : undefined;
      const address = resolveAddress(config(), named, to ?? usual?.to, accountId ?? usual?.accountId);
      return async (tx) => ({ status: "accepted", id: await post(tx, address, { text }, scopeId) });
    },
  });
  return { ...tool, isAvailable: ({ accounts }, depth) => depth === 0 && accounts.length > 0 };
}
