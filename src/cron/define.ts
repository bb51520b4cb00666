// From a job as a person, a program or an agent describes it to its definition.

import * as z from "zod";
import { type Config, findAgent } from "../config/config.ts";
import { UserError } from "../i18n/messages.ts";
import { textual } from "../input/fields.ts";
import { zonesMeantBy } from "../input/zone-names.ts";
import type { ChannelAddress } from "../outbox/addresses.ts";
import type { RunOptions } from "../projects/launch.ts";
import { inputValues } from "../projects/plan/input-schema.ts";
import { refuseInputs } from "../projects/plan/input-values.ts";
import type { Definition, Work } from "./jobs.ts";
import { type Schedule, scheduleOf, type Timing } from "./schedule.ts";

export const SUMMARY_JOB = "daily-summary";

const words = z.string().trim().min(1).max(100_000).optional();

const nameText = z.string().trim().normalize("NFC").min(1).max(100);

export const jobFields = z.object({
  name: textual(nameText.regex(/^[^\p{Cc}\p{Cs}]*$/u)),
  cron: z.string().max(200).optional(),
  every: z.string().max(200).optional(),
  at: z.string().max(200).optional(),
  tz: z.string().trim().max(200).optional(),
  message: words,
  request: words,
  plan: z.union([z.string().min(1), z.record(z.string(), z.unknown())]).optional(),
  template: words,
  set: inputValues.optional().describe("The values of the plan's or template's inputs, by name"),
  agent: z.string().trim().toLowerCase().optional(),
});
export type JobFields = z.output<typeof jobFields>;

function workOf(config: Config, { message, request, plan, template, set, agent }: JobFields): Work {
  const given = [message, template ?? request, plan].filter((one) => one !== undefined);
  if (given.length !== 1) throw new UserError((t) => t.cron.oneWork);
  const text = config.secrets.mask(message ?? request ?? "");
  const masked = <Value>(value: Value): Value => value && JSON.parse(config.secrets.mask(JSON.stringify(value)));
  if (!plan && !template) refuseInputs(set);
  if (message) return { kind: "message", text, agentId: findAgent(config, agent ?? config.defaultAgentId).id };
  if (agent) throw new UserError((t) => t.cron.agentIsForMessage);
  if (plan) return { kind: "plan", plan: masked(plan), set: masked(set) };
  if (template) return { kind: "template", template, text: text || undefined, set: masked(set) };
  return { kind: "request", text };
}

export function zoneNamed(typed: string): string {
  const zones = zonesMeantBy(typed);
  if (zones[0] && zones.length === 1) return zones[0];
  throw new UserError((t) => (zones.length > 1 ? t.jobs.whichZone(typed, zones) : t.jobs.unknownZone(typed)));
}

export const defineSchedule = ({ tz, ...timing }: Timing): Schedule =>
  scheduleOf({ ...timing, tz: tz === undefined ? tz : zoneNamed(tz) }, Date.now());

export function defineJob(config: Config, fields: JobFields, options: RunOptions, to?: ChannelAddress): Definition {
  const { name } = fields;
  // A URL resolves these two away, even when they are percent-encoded.
  if (name === "." || name === "..") throw new UserError((t) => t.jobs.dotName(name));
  if (name.toLowerCase() === SUMMARY_JOB) throw new UserError((t) => t.cron.keptByConfig);
  return { name, schedule: defineSchedule(fields), work: workOf(config, fields), options, announceTo: to };
}
