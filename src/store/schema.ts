// Every table. Free text is stored as JSON, and the types of JSON columns belong to the modules that use them.

import type { Generated } from "kysely";
import type { Entry } from "../agent/transcript.ts";
import type { Received } from "../channels/inbound/store.ts";
import type { Definition } from "../cron/jobs.ts";
import type { RoundState } from "../history/rounds.ts";
import type { ChannelAddress } from "../outbox/addresses.ts";
import type { Payload, Subject } from "../outbox/outbox.ts";
import type { Deliverable } from "../projects/deliverables.ts";
import type { Dialogue } from "../projects/dialogue.ts";
import type { ProjectPhase, ProjectRequest } from "../projects/lifecycle.ts";
import type { PlannedTask } from "../projects/plan/schema.ts";
import type { Counters, ProjectStatus, TaskState } from "../projects/scheduler/graph.ts";
import type { ProjectFields } from "../projects/store.ts";
import type { RunKind } from "../sessions/run-kind.ts";
import type { InboxMessage } from "../sessions/store/inbox.ts";
import type { Activity, Aside, Blocker, Wait } from "../sessions/store/runs.ts";
import type { ScopeSettings } from "../sessions/store/scopes.ts";
import type { SessionSettings } from "../sessions/store/sessions.ts";
import type { Outcome, Until } from "../tools/tool.ts";
import type { Event } from "./events.ts";
import type { Json } from "./json.ts";

type Flag = 0 | 1;

export interface Tables {
  /** The unit of ownership: a project or a conversation, with all its runs. */
  scopes: { id: string; owner: string | null; paused: Flag; own_slots: number | null; settings: Json<ScopeSettings> };
  sessions: {
    position: Generated<number>;
    key: string;
    /** Names its transcript. `/new` replaces it. */
    id: string;
    scope_id: string;
    agent_id: string;
    parent_key: string | null;
    depth: number;
    settings: Json<SessionSettings>;
    /** Set by a yield. It holds across turns, until the children have reported as it asks. */
    awaits: Until | null;
    /** Entries before this position have been compacted, so a turn does not read them. */
    context_from: Generated<number>;
    archive_at: number | null;
    created_at: number;
  };
  inbox: { id: Generated<number>; session_key: string; message: Json<InboxMessage> };
  runs: {
    position: Generated<number>;
    id: string;
    scope_id: string;
    session_key: string;
    session_id: string;
    parent_key: string | null;
    depth: number;
    /** The task that its usage is booked to. */
    task_id: string | null;
    kind: Json<RunKind>;
    state: "queued" | "running" | "waiting" | "blocked" | "ended";
    blocker: Json<Blocker> | null;
    wait: Json<Wait> | null;
    aside: Json<Aside> | null;
    /** The fencing token. It rises with each claim. */
    claim: number;
    /** In a cluster: the job for its next or present turn, or the timer of its wait. */
    job_id: string | null;
    /** These two count since the run last made progress. */
    crashes: number;
    auto_resumes: Generated<number>;
    timeout_ms: number | null;
    deadline_at: number | null;
    /** The run waits for something that is not its own doing, and its deadline will move by that much. */
    clock_stopped: Flag;
    activity: Json<Activity> | null;
    outcome: Json<Outcome> | null;
    started_at: number | null;
    touched_at: number;
  };
  /** `chain_id` is the send that began the exchange, and `run_id` the run that has read this one. */
  sends: { id: string; chain_id: string; from_key: string; to_key: string; run_id: string | null; is_open: Flag };
  bindings: {
    thread: string;
    /** Where the session answers, if the thread is on a channel. */
    address: Json<ChannelAddress> | null;
    session_key: string;
    bound_at: number;
    active_at: number;
    /** For these two, 0 is no limit. */
    idle_ms: number;
    max_age_ms: number;
  };
  entries: { session_id: string; position: number; run_id: string; at: number; entry: Json<Entry> };
  calls: {
    id: Generated<number>;
    scope_id: string;
    task_id: string | null;
    run_id: string;
    model: string;
    input_tokens: number;
    cached_tokens: number;
    output_tokens: number;
    cost_usd: number | null;
  };
  /** What a project or a message has used, reservations included. `turns` counts since a person last wrote. */
  budgets: { id: string; tokens: number; cost_usd: number; unpriced_tokens: number; turns: number };
  /** A call in flight under a cap, for as long as its owner lives. */
  reservations: { id: Generated<number>; budget_id: string; owner: string };
  outages: {
    model_key: string;
    /** The process that last tried. Its backoff ends with it, so that a new command tries at once. */
    owner: string;
    cause: string;
    failures: number;
    next_try_at: number;
    /** The provider's own `Retry-After`, which binds every process. */
    retry_after_at: number;
    /** The lease of the probe in flight. */
    probe_until: number;
  };
  /** The model addresses that have answered at least once. */
  reached_origins: { origin: string };
  events: { id: Generated<number>; scope_id: string; at: number; event: Json<Event> };
  projects: {
    id: string;
    name: string;
    name_key: string;
    phase: ProjectPhase;
    /** Set until the project has a graph. A follow-up's row never gets one: its tasks go to the project that it follows. */
    request: Json<ProjectRequest> | null;
    /** What was odd about its plan when it started. */
    warnings: Json<string[]> | null;
    status: ProjectStatus;
    /** Rises with each change of its tasks or settings. */
    version: number;
    /** The version that last added, replaced or dropped a task, or added to the dialogue. An older graph has to be read afresh. */
    shape: number;
    counters: Json<Counters>;
    fields: Json<ProjectFields>;
    dialogue: Json<Dialogue> | null;
    deliverables: Json<Deliverable[]> | null;
    /** After a follow-up: what the present round alone has changed. */
    round_files: Json<Deliverable[]> | null;
    /** When it last entered `running`, until its deliverables have been listed for the report. */
    working_since: number | null;
    created_at: number;
    updated_at: number;
  };
  tasks: {
    project_id: string;
    id: string;
    position: number;
    /** The project's version when this row last changed. */
    version: number;
    definition: Json<PlannedTask>;
    state: Json<TaskState>;
  };
  rounds: {
    id: string;
    scope_id: string;
    /** The rows of one round share it. */
    number: number;
    dir: string;
    state: RoundState;
    /** With worktrees: the round's commits on the project's branch, oldest first. */
    commits: Json<string[]> | null;
    /** Its last undo or redo: a step in the directory's history, or a commit. */
    revert: string | null;
    touched_at: number;
  };
  /** What a project has read on the web. `digest` is of the address and the text. */
  pages: { scope_id: string; digest: string; address: string; text: Json<string> };
  outbox: {
    position: Generated<number>;
    id: string;
    scope_id: string | null;
    /** The messages of one lane leave in order. */
    lane: string;
    address: Json<ChannelAddress>;
    payload: Json<Payload>;
    /** An `overdue` message is still retried. A `refused` one is not, and holds up no other. */
    state: "due" | "overdue" | "refused";
    parts_sent: number;
    tries: number;
    next_at: number;
    /** The process that is sending it. */
    owner: string | null;
    error: Json<string> | null;
    created_at: number;
  };
  /** `arrival` is cleared once the message is handled. The key stays, so that a repeat is recognised. */
  inbound_messages: { position: Generated<number>; key: string; arrival: Json<Received> | null; at: number };
  cursors: { account: string; chat: string; message_id: string; at: number };
  /** The reports and questions that have gone out, so that a reply to one finds its project. */
  sent_messages: { key: string; subject: Json<Subject>; at: number };
  /** The chats that their platform has given a new id. */
  moved_chats: { account: string; former: string; present: string };
  /** A pressed Reject button whose note is still owed. `asked` is a sender at an address. */
  questions: { asked: string; event_id: number; at: number };
  /** A removed job has its id as `name_key`, and stays until its last run has been announced. */
  jobs: {
    id: string;
    name_key: string;
    definition: Json<Definition>;
    enabled: Flag;
    next_at: number | null;
    created_at: number;
  };
  job_runs: {
    id: Generated<number>;
    job_id: string;
    scope_id: string | null;
    session_key: string | null;
    outcome: Json<Outcome> | null;
    started_at: number;
    ended_at: number | null;
  };
  idempotency_keys: { key: string; digest: string; answer: Json<unknown>; at: number };
  dashboard_tokens: { digest: string; expires_at: number };
  gateways: { owner: string; url: string };
  dashboards: { owner: string; url: string };
}
