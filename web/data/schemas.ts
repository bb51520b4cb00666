// The API's own schemas, as types.
import type * as z from "zod";
import type * as shapes from "../../src/gateway/schemas.ts";

type Shape<Name extends keyof typeof shapes> = z.output<(typeof shapes)[Name]>;

export type Agent = Shape<"agent">;
export type Board = Shape<"board">;
export type Descendant = Shape<"descendant">;
export type Event = Shape<"event">;
export type Failure = Shape<"failure">;
export type Family = Shape<"family">;
export type Firing = Shape<"jobRun">;
export type Info = Shape<"info">;
export type Job = Shape<"job">;
export type Line = Shape<"line">;
export type Sent = Shape<"sent">;
export type Session = Shape<"session">;
export type Submission = Shape<"submission">;
export type Summary = Shape<"projectSummary">;
export type TaskDetail = Shape<"taskDetail">;
export type Transcript = Shape<"transcript">;

export type Task = Board["tasks"][number];
export type Attempt = Board["attempts"][number];
export type Plan = NonNullable<Submission["plan"]>;
export type PlannedTask = Plan["tasks"][number];
