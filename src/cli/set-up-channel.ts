// `muster setup --channel`: says what to do at the platform, asks for what that gives, and checks it.

import { BOTS } from "../config/bot-channels.ts";
import { loadConfig } from "../config/config.ts";
import { isSecretField } from "../config/secrets.ts";
import { addBot, type BotChoice, checkChannel, credentialsOf } from "../setup/channels.ts";
import type { Finding } from "../setup/check.ts";
import type { Front } from "./context.ts";

export async function setUpChannel(
  front: Front,
  bot: BotChoice,
): Promise<Finding<"made" | "kept" | "changed" | "ok" | "warning" | "failed" | "off">[]> {
  const { terminal, t, signal } = front;
  const { channel, domain = channel } = bot;
  const before = await loadConfig(process.env);
  terminal.log(`${t.channel.setup.before[channel](BOTS[channel].domains?.[domain] ?? "")}\n`);
  const variables: Record<string, string> = {};
  // One in the environment would win over the one that is saved.
  for (const { variable } of credentialsOf(channel).filter((one) => terminal.canAsk && !process.env[one.variable])) {
    const question = t.channel.setup.ask(variable, Boolean(before.env[variable]));
    const typed = await terminal.ask(question, { isSecret: isSecretField(variable) });
    if (typed) variables[variable] = typed;
  }
  const item = await addBot(before, bot, variables);
  if (item.status === "failed") return [item];
  const config = await loadConfig(process.env);
  const accounts = config.accounts.filter((account) => account.channel === channel);
  if (accounts.length === 0) return [{ ...item, status: "off", text: (t) => t.imported.switchedOff }];
  const checks = await Promise.all(accounts.map((account) => checkChannel(config, account, signal)));
  return [item, ...checks.flat().map((check) => ({ ...check, subject: item.subject }))];
}
