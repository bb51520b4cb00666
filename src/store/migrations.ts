// The schema's history. A released migration never changes: a change is one more entry at the end.
//
// Kysely's migrator is not used. On SQLite it runs outside a transaction, so a crash could leave half a migration, and
// older releases have to find the version in `migrations` to refuse a newer store.

import { sql } from "kysely";
import { UserError } from "../i18n/messages.ts";
import { listUnrecordedFiles } from "./migrate-deliverables.ts";
import { migrateJsonColumns } from "./migrate-json.ts";
import type { Db, Store } from "./store.ts";

/** The column types in which the two dialects differ. A time or a count of tokens is an `amount`, and need not be whole. */
export type ColumnTypes = Record<"rowId" | "eventId" | "integer" | "amount", string>;

const migrations = ({ rowId, eventId, integer, amount }: ColumnTypes): (string | ((db: Db) => Promise<void>))[] => [
  `create table scopes (
     id text primary key,
     owner text,
     paused ${integer} not null,
     own_slots ${integer},
     settings text not null
   );
   create index scopes_by_owner on scopes (owner);
   create table sessions (
     position ${rowId},
     key text not null unique,
     id text not null,
     scope_id text not null references scopes,
     agent_id text not null,
     parent_key text,
     depth ${integer} not null,
     settings text not null,
     awaits text,
     archive_at ${amount},
     created_at ${amount} not null
   );
   create index sessions_by_scope on sessions (scope_id, depth);
   create index sessions_by_parent on sessions (parent_key);
   create table inbox (
     id ${rowId},
     session_key text not null references sessions (key),
     letter text not null
   );
   create index inbox_by_session on inbox (session_key);
   create table runs (
     position ${rowId},
     id text not null unique,
     scope_id text not null references scopes,
     session_key text not null references sessions (key),
     session_id text not null,
     parent_key text,
     depth ${integer} not null,
     account text,
     report_to text not null,
     state text not null,
     wait text,
     aside text,
     claim ${integer} not null,
     cut_offs ${integer} not null,
     timeout_ms ${amount},
     deadline_at ${amount},
     clock_stopped ${integer} not null,
     activity text,
     outcome text,
     started_at ${amount},
     touched_at ${amount} not null
   );
   create index runs_by_state on runs (state, parent_key);
   create index runs_by_account on runs (scope_id, account);
   create index runs_by_session on runs (session_key);
   create table sends (
     id text primary key,
     chain_id text not null,
     from_key text not null references sessions (key),
     to_key text not null references sessions (key),
     run_id text,
     is_open ${integer} not null
   );
   create index sends_by_chain on sends (chain_id);
   create index sends_by_run on sends (run_id);
   create index open_sends on sends (is_open);
   create table bindings (
     thread text primary key,
     place text,
     session_key text not null references sessions (key),
     bound_at ${amount} not null,
     active_at ${amount} not null,
     idle_ms ${amount} not null,
     max_age_ms ${amount} not null
   );
   create index bindings_by_session on bindings (session_key);
   create table entries (
     session_id text not null,
     position ${integer} not null,
     run_id text not null,
     at ${amount} not null,
     entry text not null,
     primary key (session_id, position)
   );
   create table calls (
     id ${rowId},
     scope_id text not null references scopes,
     account text,
     run_id text not null,
     model text not null,
     input_tokens ${amount} not null,
     output_tokens ${amount} not null,
     cost_usd double precision
   );
   create index calls_by_account on calls (scope_id, account);
   create table budgets (
     id text primary key,
     tokens ${amount} not null,
     cost_usd double precision not null
   );
   create table holds (
     id ${rowId},
     budget_id text not null references budgets,
     owner text not null
   );
   create table events (
     id ${eventId},
     scope_id text not null references scopes,
     at ${amount} not null,
     event text not null
   );
   create index events_by_scope on events (scope_id, id);
   create table projects (
     id text primary key references scopes,
     name text not null,
     name_key text not null unique,
     status text not null,
     version ${integer} not null,
     shape ${integer} not null,
     tally text not null,
     fields text not null,
     deliverables text,
     working_since ${amount},
     reported ${integer},
     created_at ${amount} not null,
     updated_at ${amount} not null
   );
   create table tasks (
     project_id text not null references projects,
     id text not null,
     position ${integer} not null,
     version ${integer} not null,
     definition text not null,
     state text not null,
     primary key (project_id, id)
   );
   create index tasks_by_version on tasks (project_id, version);
   create table outbox (
     position ${rowId},
     id text not null unique,
     scope_id text references scopes,
     lane text not null,
     place text not null,
     parcel text not null,
     state text not null,
     parts_sent ${integer} not null,
     tries ${integer} not null,
     next_at ${amount} not null,
     owner text,
     error text,
     created_at ${amount} not null
   );
   create index outbox_by_lane on outbox (lane, position);
   create table arrivals (
     position ${rowId},
     key text not null unique,
     arrival text,
     at ${amount} not null
   );
   create index open_arrivals on arrivals (position) where arrival is not null;
   create table cursors (
     account text not null,
     chat text not null,
     message_id text not null,
     at ${amount} not null,
     primary key (account, chat)
   );
   create table questions (
     asked text primary key,
     event_id ${amount} not null,
     at ${amount} not null
   );
   create table jobs (
     id text primary key,
     name_key text not null unique,
     definition text not null,
     enabled ${integer} not null,
     next_at ${amount},
     created_at ${amount} not null
   );
   create table firings (
     id ${rowId},
     job_id text not null references jobs,
     scope_id text references scopes,
     session_key text,
     outcome text,
     started_at ${amount} not null,
     ended_at ${amount}
   );
   create index firings_by_job on firings (job_id, id);
   create index open_firings on firings (ended_at);
   create table receipts (
     key text primary key,
     digest text not null,
     answer text not null,
     at ${amount} not null
   );
   create table gateways (
     owner text primary key,
     url text not null
   )`,

  `create table passes (
     digest text primary key,
     expires_at ${amount} not null
   );
   create table dashboards (
     owner text primary key,
     url text not null
   );
   create table reviews (
     scope_id text primary key references scopes,
     created_at ${amount} not null
   )`,

  "alter table runs add column job_id text",

  `create index sends_by_sender on sends (from_key);
   create index sends_by_receiver on sends (to_key)`,

  `create table outages (
     model_key text primary key,
     owner text not null,
     cause text not null,
     failures ${integer} not null,
     next_try_at ${amount} not null,
     retry_after_at ${amount} not null,
     probe_until ${amount} not null
   );
   create table reached_origins (origin text primary key);
   alter table runs add column blocker text;
   alter table runs add column auto_resumes ${integer} not null default 0;
   update runs set state = 'blocked', blocker = '{"reason":"cap"}' where state = 'capped';
   alter table calls add column cached_tokens ${amount} not null default 0;
   alter table budgets add column unpriced_tokens ${amount} not null default 0;
   alter table budgets add column turns ${integer} not null default 0;
   insert into budgets (id, tokens, cost_usd, unpriced_tokens)
     select scope_id, sum(input_tokens + output_tokens), coalesce(sum(cost_usd), 0),
       sum(case when cost_usd is null then input_tokens + output_tokens else 0 end)
     from calls where scope_id not in (select id from budgets) group by scope_id`,
  `alter table firings rename to job_runs;
   alter table passes rename to dashboard_tokens;
   alter table receipts rename to idempotency_keys;
   alter table arrivals rename to inbound_messages;
   alter table holds rename to reservations;
   alter table runs rename column account to task_id;
   alter table runs rename column report_to to kind;
   alter table runs rename column cut_offs to crashes;
   alter table calls rename column account to task_id;
   alter table inbox rename column letter to message;
   alter table outbox rename column place to address;
   alter table outbox rename column parcel to payload;
   alter table bindings rename column place to address;
   alter table projects rename column tally to counters;
   alter table sessions add column context_from ${integer} not null default 0;
   alter table projects add column request text;
   alter table projects add column warnings text;
   alter table projects add column phase text not null default 'running';
   update projects set phase = case status when 'cancelled' then 'cancelled' else 'idle' end where reported = version;
   alter table projects drop column reported;
   create index projects_by_phase on projects (phase)`,
  migrateJsonColumns,

  `create table rounds (
     id text primary key,
     scope_id text not null references scopes,
     number ${integer} not null,
     dir text not null,
     state text not null,
     commits text,
     revert text,
     touched_at ${amount} not null
   );
   create index rounds_by_scope on rounds (scope_id, number);
   create index rounds_by_state on rounds (state)`,
  listUnrecordedFiles,

  `create table pages (
     scope_id text not null references scopes,
     digest text not null,
     address text not null,
     text text not null,
     primary key (scope_id, digest)
   )`,

  `alter table projects add column dialogue text;
   alter table projects add column round_files text`,

  `create table sent_messages (key text primary key, subject text not null, at ${amount} not null);
   create table moved_chats (account text not null, former text not null, present text not null, primary key (account, former));
   update inbound_messages set arrival = replace(arrival, '"kind":"other"', '"kind":"text","text":"","unsupported":"other"')`,
];

async function versionOf(db: Db): Promise<number> {
  const { rows } = await sql<{ version: number | null }>`select max(version) as version from migrations`.execute(db);
  return rows[0]?.version ?? 0;
}

export async function migrate(store: Store, types: ColumnTypes): Promise<void> {
  const all = migrations(types);
  if ((await versionOf(store.db).catch(() => 0)) === all.length) return;
  await store.transact(async ({ db }) => {
    await sql`create table if not exists migrations (version integer primary key)`.execute(db);
    const version = await versionOf(db);
    if (version > all.length) throw new UserError((t) => t.store.newer(store.location, version, all.length));
    for (const [index, migration] of [...all.entries()].slice(version)) {
      if (typeof migration === "function") await migration(db);
      else for (const statement of migration.split(";")) await sql.raw(statement).execute(db);
      await sql`insert into migrations values (${index + 1})`.execute(db);
    }
  });
}
