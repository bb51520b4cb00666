// The keys for running unattended: the gateway, channels, notifications and schedules.
import * as z from "zod";
import { flag, listOf, oneOf, seconds, timeZone } from "../input/fields.ts";
import { accountId, botSettings, platformId } from "./bot-channels.ts";
import { agentId, count, positiveSeconds, secret, section } from "./values.ts";

const headers = z.record(z.string(), secret).optional();

export const channels = section({
  ...botSettings,
  webhook: z.object({ enabled: flag.optional(), url: secret.optional(), headers }).optional(),
});

export const bindings = listOf(
  z.object({
    agentId,
    match: z.object({
      channel: z.string().trim().toLowerCase(),
      accountId: accountId.optional(),
      guildId: platformId.optional(),
      peer: z.object({ kind: oneOf(["direct", "group", "channel"], { dm: "direct" }), id: platformId }).optional(),
    }),
  }),
).default([]);

export const notifyPolicy = oneOf(["failures-only", "all", "all-tasks", "project-complete", "none"]);

export const port = count(0, 65_535);

export const gateway = section({ port: port.default(18_700), auth: section({ token: secret.optional() }) });

export const sweepInterval = positiveSeconds;

export const watcher = section({
  enabled: flag.default(true),
  // Team Dispatch's watcher could be a cron job. Such a config gets the platform's service manager.
  backend: oneOf(["auto", "systemd", "launchd", "schtasks"], { cron: "auto", "openclaw-cron": "auto" }).default("auto"),
  interval: sweepInterval.default(120),
  grace: seconds.default(20),
});

export const dailySummary = z
  .object({ enabled: flag.default(true), cron: z.string().trim().default("0 22 * * *"), timezone: timeZone.optional() })
  .optional();
