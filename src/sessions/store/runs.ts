// A run is the work that a session does on a task or a message, until it has an outcome. A session has one at a time.
//
//   queued  ── claim ──▶ running ── answer, failure ──▶ ended
//   running ── yield, send ──▶ waiting ── letter, reply ──▶ queued
//   running ── pause, crash ──▶ queued          any ── kill, time-out ──▶ ended
//   running ── a cap, no model ──▶ blocked ── resume ──▶ queued
//
// Each claim has a number, and a write under any other number, or after the turn, is refused.
import { randomUUID } from "node:crypto";
import { type Generated, type Selectable, sql, type Updateable } from "kysely";
import { sleptSince } from "../../awake-time.ts";
import type { Config } from "../../config/config.ts";
import type { ProviderWait } from "../../models/chain.ts";
import { decode, encode, type Json } from "../../store/json.ts";
import { inserter, prepared } from "../../store/prepared.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { Outcome } from "../../tools/tool.ts";
import type { Session } from "./sessions.ts";

/** Who hears of a run's end, and what they need to know then. A module that starts runs of its own adds an entry. */
export interface Recipients {
  /** The session that spawned it, by an announce. */
  requester: null;
  /** Whoever is talking to the session. */
  chat: null;
  /** Only the session whose send started it. */
  sender: null;
}

export type ReportTo<Kind extends keyof Recipients = keyof Recipients> = {
  [K in Kind]: { kind: K; about: Recipients[K] };
}[Kind];

export type Wait =
  /** The next turn begins by reading the inbox. It stays set while that turn is queued. */
  | { for: "inbox" }
  /** In the middle of a turn, for the result of a `sessions_send`. */
  | { for: "reply"; sendId: string; callId: string; from: string; until: number }
  /** It takes no turns. It stands for work in another scope, and whoever sees to that work ends it. */
  | { for: "scope"; scopeId: string };

/** A turn that a run takes in the middle of a wait. Its answer is for this send, or else for a person, and ends nothing. */
export interface Aside {
  sendId?: string;
}

/** What stops a run at its step until it is resumed. `error` has each model's cause. */
export type Blocker = { reason: "cap" | "turn-limit" } | { reason: "outage" | "unusable"; error: string };

/** What a run is busy with: a tool, a wait for its provider, or else the model. */
export interface Activity {
  step: number;
  tool?: { name: string; subject: string } | undefined;
  provider?: ProviderWait | undefined;
}

interface RunsTable {
  position: Generated<number>;
  id: string;
  scope_id: string;
  session_key: string;
  session_id: string;
  parent_key: string | null;
  depth: number;
  /** What its usage is booked to within the scope. */
  account: string | null;
  report_to: Json<ReportTo>;
  state: "queued" | "running" | "waiting" | "blocked" | "ended";
  blocker: Json<Blocker> | null;
  wait: Json<Wait> | null;
  aside: Json<Aside> | null;
  claim: number;
  /** In a cluster: the job for its next or present turn, or the timer of its wait. */
  job_id: string | null;
  /** How often its process has died since it last made progress. */
  cut_offs: number;
  /** How often a gateway has resumed it since it last made progress. */
  auto_resumes: Generated<number>;
  timeout_ms: number | null;
  deadline_at: number | null;
  /** It is waiting for something that is not its own doing, and its deadline will move by that much. */
  clock_stopped: 0 | 1;
  activity: Json<Activity> | null;
  outcome: Json<Outcome> | null;
  started_at: number | null;
  touched_at: number;
}

declare module "../../store/store.ts" {
  interface Tables {
    runs: RunsTable;
  }
}

const runOf = (row: Selectable<RunsTable>) => ({
  position: row.position,
  id: row.id,
  scopeId: row.scope_id,
  sessionKey: row.session_key,
  sessionId: row.session_id,
  parentKey: row.parent_key,
  depth: row.depth,
  account: row.account,
  reportTo: decode(row.report_to),
  state: row.state,
  blocker: row.state === "blocked" && row.blocker ? decode(row.blocker) : undefined,
  wait: row.wait ? decode(row.wait) : undefined,
  aside: row.aside ? decode(row.aside) : undefined,
  claim: row.claim,
  jobId: row.job_id,
  cutOffs: row.cut_offs,
  autoResumes: row.auto_resumes,
  timeoutMs: row.timeout_ms,
  deadlineAt: row.deadline_at,
  isClockStopped: row.clock_stopped === 1,
  activity: row.activity ? decode(row.activity) : undefined,
  outcome: row.outcome ? decode(row.outcome) : undefined,
  startedAt: row.started_at,
  touchedAt: row.touched_at,
});

export type Run = ReturnType<typeof runOf>;

/** The run has been stopped or taken over, and what its holder still does no longer counts. */
export class StaleClaimError extends Error {}

const UNFINISHED = ["queued", "running", "waiting", "blocked"] as const;

const insertRun = inserter("runs");

/** Gives the run's id. */
export async function createRun(
  tx: Tx,
  session: Session,
  run: { reportTo: ReportTo; account?: string | null; wait?: Wait },
): Promise<string> {
  const { reportTo, account = null, wait = { for: "inbox" } } = run;
  const id = randomUUID();
  const isStandIn = wait.for === "scope";
  await insertRun(tx.db, {
    id,
    scope_id: session.scopeId,
    session_key: session.key,
    session_id: session.id,
    parent_key: session.parentKey,
    depth: session.depth,
    account,
    report_to: encode(reportTo),
    state: isStandIn ? "waiting" : "queued",
    wait: encode(wait),
    claim: 0,
    cut_offs: 0,
    clock_stopped: 0,
    timeout_ms: session.settings.timeoutMs ?? null,
    started_at: isStandIn ? tx.now : null,
    touched_at: tx.now,
  });
  tx.wake();
  return id;
}

const unfinishedIn = (db: Db) =>
  db.selectFrom("runs").innerJoin("scopes", "scopes.id", "runs.scope_id").where("state", "in", UNFINISHED);

/** A top-level session takes no slot, and a project with slots of its own takes none for its tasks. */
const SHARES_SLOTS = sql<boolean>`(depth > case when own_slots is null then 0 else 1 end)`;

/** A run with what matters of its scope. */
export type OpenRun = Run & { owner: string | null; isPaused: boolean; sharesSlots: boolean };

const openRuns = (db: Db) =>
  unfinishedIn(db)
    .selectAll("runs")
    .select(["scopes.owner", "scopes.paused", SHARES_SLOTS.as("shares_slots")]);
const selectOpen = prepared(openRuns);
const selectJobless = prepared((db) => openRuns(db).where("job_id", "is", null));

/** The queue: every run of the home that has not ended, oldest first. */
export async function unfinishedRuns(db: Db, { withoutJob = false } = {}): Promise<OpenRun[]> {
  const rows = await (withoutJob ? selectJobless : selectOpen)(db, {});
  return rows
    .sort((a, b) => a.position - b.position)
    .map((row) => ({
      ...runOf(row),
      owner: row.owner,
      isPaused: row.paused === 1,
      sharesSlots: Boolean(row.shares_slots),
    }));
}

/** In a cluster a run holds its slot from the moment at which it has a job for its turn. */
export async function slotsWithJobs(db: Db): Promise<number> {
  const holding = unfinishedIn(db).where("state", "!=", "waiting").where("job_id", "is not", null).where(SHARES_SLOTS);
  return (await holding.select(({ fn }) => fn.countAll<number>().as("count")).executeTakeFirstOrThrow()).count;
}

/** Those of the `queued` runs that may start while this many of the shared slots are taken. */
export function startable({ agents }: Config, queued: OpenRun[], taken: number): OpenRun[] {
  let freeSlots = agents.defaults.subagents.maxConcurrent - taken;
  return queued.filter(({ sharesSlots }) => !sharesSlots || freeSlots-- > 0);
}

/** When a waiting run's time is up, if ever. */
export function dueAtOf({ deadlineAt, wait }: Run): number | undefined {
  const times = [deadlineAt ?? [], wait?.for === "reply" ? wait.until : []].flat();
  return times.length > 0 ? Math.min(...times) : undefined;
}

export const unfinishedRunsIn = async (db: Db, scopeId: string): Promise<Run[]> =>
  (await unfinishedRuns(db)).filter((run) => run.scopeId === scopeId);

/** `blocked`: nothing in it can move before it is resumed. */
export type Load = "working" | "blocked";

/** The load of each scope that has any of these unfinished runs. */
export function loadsOf(runs: readonly Run[]): Map<string, Load> {
  const loads = new Map(runs.map(({ scopeId }): [string, Load] => [scopeId, "working"]));
  for (const { scopeId, state } of runs) if (state === "blocked") loads.set(scopeId, "blocked");
  for (const { scopeId, state, wait } of runs)
    if (state === "queued" || state === "running" || wait?.for === "scope") loads.set(scopeId, "working");
  return loads;
}

export const loadOf = async (db: Db, scopeId: string): Promise<Load | undefined> =>
  loadsOf(await unfinishedRuns(db)).get(scopeId);

export async function runsOf(db: Db, scopeId: string, account?: string | null): Promise<Run[]> {
  let query = db.selectFrom("runs").selectAll().where("scope_id", "=", scopeId);
  if (account !== undefined) query = query.where("account", account === null ? "is" : "=", account);
  return (await query.orderBy("position").execute()).map(runOf);
}

const selectRun = prepared((db, { id }: { id: string }) => db.selectFrom("runs").selectAll().where("id", "=", id));

export async function runWithId(db: Db, id: string): Promise<Run | undefined> {
  const [row] = await selectRun(db, { id });
  return row && runOf(row);
}

export async function runIdsOf(db: Db, sessionKey: string): Promise<string[]> {
  return (await db.selectFrom("runs").select("id").where("session_key", "=", sessionKey).execute()).map(({ id }) => id);
}

// With a limit that is a parameter, SQLite plans the query anew each time.
const selectLastRun = prepared((db, { sessionKey }: { sessionKey: string }) =>
  db.selectFrom("runs").selectAll().where("session_key", "=", sessionKey).orderBy("position", "desc").limit(sql.lit(1)),
);

export async function lastRunOf(db: Db, sessionKey: string): Promise<Run | undefined> {
  const [row] = await selectLastRun(db, { sessionKey });
  return row && runOf(row);
}

export async function openRunOf(db: Db, sessionKey: string): Promise<Run | undefined> {
  const run = await lastRunOf(db, sessionKey);
  return run?.state === "ended" ? undefined : run;
}

const selectChildRuns = prepared((db, { parentKey }: { parentKey: string }) =>
  db.selectFrom("runs").selectAll().where("parent_key", "=", parentKey).where("state", "in", UNFINISHED),
);

/** The unfinished runs of a session's children. */
export const childRuns = async (db: Db, parentKey: string): Promise<Run[]> =>
  (await selectChildRuns(db, { parentKey })).map(runOf);

/** Those of them that it will hear from. */
export const awaitedRuns = async (db: Db, parentKey: string): Promise<Run[]> =>
  (await childRuns(db, parentKey)).filter(({ reportTo }) => reportTo.kind === "requester");

const changeRun = prepared(
  (
    db,
    {
      id,
      wasClaim,
      wasState,
      ...change
    }: Updateable<RunsTable> & { id: string; wasClaim: number; wasState: Run["state"] },
  ) =>
    db
      .updateTable("runs")
      .set(change)
      .where("id", "=", id)
      .where("claim", "=", wasClaim)
      .where("state", "=", wasState)
      .returning("id"),
);

/** Changes a run if it is still as `run` says, and otherwise throws `StaleClaimError`. A job is for one state. */
export async function updateRun(tx: Tx, run: Run, change: Updateable<RunsTable>): Promise<void> {
  const found = { id: run.id, wasClaim: run.claim, wasState: run.state };
  const changed = await changeRun(tx.db, { ...(change.state && { job_id: null }), ...change, ...found });
  if (changed.length === 0) throw new StaleClaimError();
}

/** The clock stands still in the queue: the deadline moves by the time spent there. */
export async function claimRun(
  tx: Tx,
  run: Run,
  { claim, jobId } = { claim: run.claim + 1, jobId: run.jobId },
): Promise<Run> {
  const leftMs = run.deadlineAt === null ? run.timeoutMs : run.deadlineAt - run.touchedAt;
  const deadlineAt = leftMs === null ? null : tx.now + leftMs;
  const startedAt = run.startedAt ?? tx.now;
  await updateRun(tx, run, {
    state: "running",
    wait: null,
    claim,
    job_id: jobId,
    deadline_at: deadlineAt,
    clock_stopped: 0,
    started_at: startedAt,
    touched_at: tx.now,
    ...(run.activity?.provider && { activity: encode({ step: run.activity.step }) }),
  });
  return { ...run, state: "running", wait: undefined, claim, jobId, deadlineAt, startedAt, touchedAt: tx.now };
}

/** Ends the turn but not the run, whose clock goes on. It holds no slot meanwhile. */
export async function suspendRun(tx: Tx, run: Run, wait: Wait): Promise<void> {
  await updateRun(tx, run, { state: "waiting", wait: encode(wait), touched_at: tx.now });
  tx.wake();
}

export async function requeueRun(tx: Tx, run: Run): Promise<void> {
  const sleptMs = run.state === "waiting" ? sleptSince(run.touchedAt) : 0;
  if (sleptMs > 0) await postponeRun(tx, run, sleptMs);
  await updateRun(tx, run, { state: "queued", touched_at: tx.now, ...(run.wait?.for === "reply" && { wait: null }) });
  tx.wake();
}

/** Gives a waiting run back time that was not its own, such as that for which no process was running. */
export async function postponeRun(tx: Tx, run: Run, byMs: number): Promise<void> {
  const wait = run.wait?.for === "reply" ? { ...run.wait, until: run.wait.until + byMs } : run.wait;
  await updateRun(tx, run, {
    deadline_at: run.deadlineAt && run.deadlineAt + byMs,
    wait: wait ? encode(wait) : null,
    touched_at: tx.now,
  });
}
