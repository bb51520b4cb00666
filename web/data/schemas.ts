// The API's own schemas, as types.
import type * as z from "zod";
import type * as schemas from "../../src/gateway/schemas.ts";

type Schema<Name extends keyof typeof schemas> = z.output<(typeof schemas)[Name]>;

export type Agent = Schema<"agent">;
export type Board = Schema<"board">;
export type Descendant = Schema<"descendant">;
export type Event = Schema<"event">;
export type Failure = Schema<"failure">;
export type Family = Schema<"family">;
export type JobRun = Schema<"jobRun">;
export type Info = Schema<"info">;
export type Job = Schema<"job">;
export type Line = Schema<"line">;
export type Sent = Schema<"sent">;
export type Session = Schema<"session">;
export type Submission = Schema<"submission">;
export type Summary = Schema<"projectSummary">;
export type TaskDetail = Schema<"taskDetail">;
export type Transcript = Schema<"transcript">;

export type Task = Board["tasks"][number];
export type Attempt = Board["attempts"][number];
export type Plan = NonNullable<Submission["plan"]>;
export type PlannedTask = Plan["tasks"][number];
