// Imports OpenClaw's `cron/jobs.json` as disabled jobs.

import fs from "node:fs";
import * as z from "zod";
import { hasStore, openStore } from "../../backend.ts";
import { isBotChannel } from "../../config/bot-channels.ts";
import type { Config } from "../../config/config.ts";
import { defineJob, jobFields } from "../../cron/define.ts";
import { type Definition, listJobs } from "../../cron/jobs.ts";
import { asUserError, type LocalizedText, localizeAll, UserError } from "../../i18n/messages.ts";
import { stringOf } from "../../input/data.ts";
import { textual } from "../../input/fields.ts";
import { readDocument } from "../../input/files.ts";
import { parse } from "../../input/parse.ts";
import { parseAddress } from "../../outbox/addresses.ts";
import { mapAt, mapsAt } from "../document.ts";
import type { Outcome } from "./config.ts";

const text = z.string().optional();
const number = z.number();
const openClawJob = z.object({
  name: z.string(),
  agentId: text,
  schedule: z.object({ expr: text, tz: text, everyMs: number.optional(), at: text, atMs: number.max(1e15).optional() }),
  payload: z.object({ message: text, text, model: text }),
  delivery: z.object({ mode: text, channel: text, to: textual().optional(), accountId: text }).optional(),
});

/** Team Dispatch runs its watcher and summary as model jobs. Muster has both built in. */
const TEAM_DISPATCH_JOB = /^team[- ]dispatch[. ](watcher|daily-summary)$/i;

function valid<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const parsed = parse(schema, given);
  if ("errors" in parsed) throw new UserError((t) => localizeAll(parsed.errors, t).join("; "));
  return parsed.value;
}

function definitionOf(config: Config, given: unknown): { job: Definition; text: LocalizedText } {
  const { name, agentId, schedule, payload, delivery } = valid(openClawJob, given);
  if (TEAM_DISPATCH_JOB.test(name)) throw new UserError((t) => t.imported.builtInJob);
  const { expr, tz, everyMs, at, atMs } = schedule;
  const every = everyMs && `${everyMs / 1000}s`;
  const timing = { cron: expr, tz, every, at: atMs ? new Date(atMs).toISOString() : at };
  const fields = valid(jobFields, { name, agent: agentId, message: payload.message ?? payload.text, ...timing });
  const { mode = "none", channel = "", to, accountId } = delivery ?? {};
  const dropped = Object.keys(mapAt(given, "payload")).filter((key) => key !== "kind" && !Object.hasOwn(payload, key));
  const isKnown = mode === "announce" && to !== undefined && isBotChannel(channel.toLowerCase());
  const address = isKnown ? parseAddress(channel, to, accountId) : undefined;
  const job = defineJob(config, fields, { model: payload.model }, address);
  return { job, text: (t) => t.imported.jobIsOff(isKnown || mode === "none", dropped) };
}

async function namesInUse(config: Config): Promise<string[]> {
  if (!hasStore(config)) return [];
  const store = await openStore(config);
  return (await listJobs(store.db).finally(() => store.close())).map(({ name }) => name);
}

export async function jobsIn(file: string, config: Config): Promise<{ jobs: Definition[]; findings: Outcome[] }> {
  const jobs: Definition[] = [];
  const findings: Outcome[] = [];
  const leaveOut = (subject: string, error: unknown) => {
    findings.push({ status: "left-out", subject, text: asUserError(error).text });
  };
  const document = fs.existsSync(file) ? await readDocument(file).catch((error) => leaveOut(file, error)) : undefined;
  const listed = mapsAt(document, "jobs");
  const taken = listed.length > 0 ? await namesInUse(config) : [];
  for (const given of listed) {
    const subject = `cron ${stringOf(given.name ?? given.id)}`;
    try {
      const { job, text } = definitionOf(config, given);
      if ([...taken, ...jobs.map(({ name }) => name)].some((name) => name.toLowerCase() === job.name.toLowerCase()))
        throw new UserError((t) => t.cron.nameTaken(job.name));
      jobs.push(job);
      findings.push({ status: "off", subject, text });
    } catch (error) {
      leaveOut(subject, error);
    }
  }
  return { jobs, findings };
}
