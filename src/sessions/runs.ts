// A run is the work that a session does on a task or a message, until it has an outcome.
//
//   queued ──claim──▶ running ──▶ ended
//     ▲ └───────────────┼──stop──▶ ended
//     └─pause, cut off──┘
//
// Each claim has a number, and a write under any other number, or after the end, is refused.
import { randomUUID } from "node:crypto";
import type { Generated, Selectable, Updateable } from "kysely";
import { decode, encode, type Json } from "../store/json.ts";
import type { Db, Tx } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import type { Session } from "./sessions.ts";

/** Whoever starts runs adds an entry: what it needs to know when one of them reports back. */
// biome-ignore lint/suspicious/noEmptyInterface: it is filled by declaration merging
export interface Recipients {}

export type ReportTo<Kind extends keyof Recipients = keyof Recipients> = {
  [K in Kind]: { kind: K; about: Recipients[K] };
}[Kind];

/** What a run is busy with: a tool, or else the model. */
export interface Activity {
  step: number;
  tool?: { name: string; subject: string } | undefined;
}

interface RunsTable {
  position: Generated<number>;
  id: string;
  scope_id: string;
  session_key: string;
  /** What its usage is booked to within the scope. */
  account: string | null;
  report_to: Json<ReportTo>;
  state: "queued" | "running" | "ended";
  takes_slot: 0 | 1;
  claim: number;
  /** How often its process has died since it last made progress. */
  cut_offs: number;
  timeout_ms: number | null;
  deadline_at: number | null;
  activity: Json<Activity> | null;
  outcome: Json<Outcome> | null;
  started_at: number | null;
  touched_at: number;
}

declare module "../store/store.ts" {
  interface Tables {
    runs: RunsTable;
  }
}

export const runOf = (row: Selectable<RunsTable>) => ({
  id: row.id,
  scopeId: row.scope_id,
  sessionKey: row.session_key,
  account: row.account,
  reportTo: decode(row.report_to),
  state: row.state,
  claim: row.claim,
  cutOffs: row.cut_offs,
  timeoutMs: row.timeout_ms,
  deadlineAt: row.deadline_at,
  activity: row.activity ? decode(row.activity) : undefined,
  outcome: row.outcome ? decode(row.outcome) : undefined,
  startedAt: row.started_at,
  touchedAt: row.touched_at,
});

export type Run = ReturnType<typeof runOf>;

/** The run has been stopped or taken over, and what its holder still does no longer counts. */
export class Superseded extends Error {}

export async function queueRun(
  tx: Tx,
  session: Session,
  run: { reportTo: ReportTo; account?: string; timeoutMs?: number },
): Promise<void> {
  await tx.db
    .insertInto("runs")
    .values({
      id: randomUUID(),
      scope_id: session.scopeId,
      session_key: session.key,
      account: run.account ?? null,
      report_to: encode(run.reportTo),
      state: "queued",
      takes_slot: session.depth > 0 ? 1 : 0,
      claim: 0,
      cut_offs: 0,
      timeout_ms: run.timeoutMs ?? null,
      touched_at: tx.now,
    })
    .execute();
  tx.wake();
}

/** The queue: every run of the home that has not ended, oldest first, with who owns it and whether it needs a shared slot. */
export async function unfinishedRuns(db: Db): Promise<(Run & { owner: string | null; sharesSlots: boolean })[]> {
  const rows = await db
    .selectFrom("runs")
    .innerJoin("scopes", "scopes.id", "runs.scope_id")
    .selectAll("runs")
    .select(["scopes.owner", "scopes.own_slots"])
    .where("state", "in", ["queued", "running"])
    .execute();
  return rows
    .sort((a, b) => a.position - b.position)
    .map((row) => ({ ...runOf(row), owner: row.owner, sharesSlots: row.takes_slot === 1 && row.own_slots === null }));
}

export async function runsOf(db: Db, scopeId: string, account?: string | null): Promise<Run[]> {
  let query = db.selectFrom("runs").selectAll().where("scope_id", "=", scopeId);
  if (account !== undefined) query = query.where("account", account === null ? "is" : "=", account);
  return (await query.orderBy("position").execute()).map(runOf);
}

/** Changes a run if it is still as `run` says, and otherwise throws `Superseded`. */
export async function updateRun(tx: Tx, run: Run, change: Updateable<RunsTable>): Promise<void> {
  const { numUpdatedRows } = await tx.db
    .updateTable("runs")
    .set(change)
    .where("id", "=", run.id)
    .where("claim", "=", run.claim)
    .where("state", "=", run.state)
    .executeTakeFirst();
  if (numUpdatedRows === 0n) throw new Superseded();
}

/** The clock runs only while a run is claimed: the deadline moves by the time since it was last at work. */
export async function claimRun(tx: Tx, run: Run): Promise<Run> {
  const leftMs = run.deadlineAt === null ? run.timeoutMs : run.deadlineAt - run.touchedAt;
  const [claim, deadlineAt, startedAt] = [
    run.claim + 1,
    leftMs === null ? null : tx.now + leftMs,
    run.startedAt ?? tx.now,
  ];
  await updateRun(tx, run, {
    state: "running",
    claim,
    deadline_at: deadlineAt,
    started_at: startedAt,
    touched_at: tx.now,
  });
  return { ...run, state: "running", claim, deadlineAt, startedAt, touchedAt: tx.now };
}

/** Ends a run without telling its recipient. If a process is working on it, that process notices and stops. */
export async function endRun(tx: Tx, run: Run, outcome: Outcome): Promise<void> {
  await updateRun(tx, run, { state: "ended", outcome: encode(outcome), activity: null, touched_at: tx.now });
  tx.wake();
}
