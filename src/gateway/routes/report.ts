// The route for a round's report, in parts.
import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { numeric } from "../../input/fields.ts";
import { type Route, route } from "../route.ts";
import { changedFile, projectFile } from "../schemas.ts";

const lines = z.array(z.string());
const { status, outcome, usage, answers } = projectFile.shape;

const ground = z.object({ text: z.string(), commands: lines, isCheck: z.boolean().describe("Or else someone's word") });

export const report = z.object({
  number: z.number(),
  request: z.string(),
  status,
  outcome,
  usage,
  answers: answers.unwrap(),
  headline: z.string().optional().describe("Absent while work goes on"),
  shortfalls: lines.describe("What has failed, is missing or is not proved"),
  results: z.array(z.object({ taskId: z.string(), text: z.string(), isMarkdown: z.boolean() })),
  criteria: z.array(z.object({ text: z.string(), isMet: z.boolean().optional(), evidence: z.string().optional() })),
  review: z.string().optional().describe("The summary of the last review, if it has approved"),
  checks: z.array(z.object({ taskId: z.string(), isForEach: z.boolean(), grounds: z.array(ground), doubts: lines })),
  rechecked: lines.describe("The tasks whose checks ran again at the end"),
  assumptions: lines,
  files: z.array(changedFile.partial({ change: true })),
  notes: lines,
  workedMs: z.number().optional(),
});

export const reportRoute = ({ projectViews: views }: Engine): Route =>
  route("get", "/v1/projects/{name}/report", "A round's report and proof, in parts")
    .accepts(z.object({ round: numeric(z.int().min(1)).optional().describe("By default the last") }))
    .returns(report)
    .handle(async ({ param, input, t }) => views.report((await views.findPlanned(param("name"))).id, t, input.round));
