// The schema. A released migration never changes: a change is one more entry at the end.
import { sql } from "kysely";
import { UserError } from "../i18n/messages.ts";
import type { Db, Store } from "./store.ts";

const MIGRATIONS = [
  `create table scopes (
     id text primary key,
     owner text,
     paused integer not null,
     own_slots integer,
     settings text not null
   );
   create index scopes_by_owner on scopes (owner);
   create table sessions (
     position integer primary key,
     key text not null unique,
     id text not null,
     scope_id text not null references scopes,
     agent_id text not null,
     parent_key text,
     depth integer not null,
     settings text not null,
     awaits text,
     archive_at bigint,
     created_at bigint not null
   );
   create index sessions_by_scope on sessions (scope_id, depth);
   create index sessions_by_parent on sessions (parent_key);
   create table inbox (
     id integer primary key,
     session_key text not null references sessions (key),
     letter text not null
   );
   create index inbox_by_session on inbox (session_key);
   create table runs (
     position integer primary key,
     id text not null unique,
     scope_id text not null references scopes,
     session_key text not null references sessions (key),
     session_id text not null,
     parent_key text,
     depth integer not null,
     account text,
     report_to text not null,
     state text not null,
     wait text,
     aside text,
     claim integer not null,
     cut_offs integer not null,
     timeout_ms bigint,
     deadline_at bigint,
     clock_stopped integer not null,
     activity text,
     outcome text,
     started_at bigint,
     touched_at bigint not null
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
     is_open integer not null
   );
   create index sends_by_chain on sends (chain_id);
   create index sends_by_run on sends (run_id);
   create index open_sends on sends (is_open);
   create table bindings (
     thread text primary key,
     place text,
     session_key text not null references sessions (key),
     bound_at bigint not null,
     active_at bigint not null,
     idle_ms bigint not null,
     max_age_ms bigint not null
   );
   create index bindings_by_session on bindings (session_key);
   create table entries (
     session_id text not null,
     position integer not null,
     run_id text not null,
     at bigint not null,
     entry text not null,
     primary key (session_id, position)
   );
   create table calls (
     id integer primary key,
     scope_id text not null references scopes,
     account text,
     run_id text not null,
     model text not null,
     input_tokens bigint not null,
     output_tokens bigint not null,
     cost_usd double precision
   );
   create index calls_by_account on calls (scope_id, account);
   create table budgets (
     id text primary key,
     tokens bigint not null,
     cost_usd double precision not null
   );
   create table holds (
     id integer primary key,
     budget_id text not null references budgets,
     owner text not null
   );
   create table events (
     id integer primary key autoincrement,
     scope_id text not null references scopes,
     at bigint not null,
     event text not null
   );
   create index events_by_scope on events (scope_id, id);
   create table projects (
     id text primary key references scopes,
     name text not null,
     name_key text not null unique,
     status text not null,
     version integer not null,
     shape integer not null,
     tally text not null,
     fields text not null,
     deliverables text,
     working_since bigint,
     reported integer,
     created_at bigint not null,
     updated_at bigint not null
   );
   create table tasks (
     project_id text not null references projects,
     id text not null,
     position integer not null,
     version integer not null,
     definition text not null,
     state text not null,
     primary key (project_id, id)
   );
   create index tasks_by_version on tasks (project_id, version);
   create table outbox (
     position integer primary key,
     id text not null unique,
     scope_id text references scopes,
     lane text not null,
     place text not null,
     parcel text not null,
     state text not null,
     parts_sent integer not null,
     tries integer not null,
     next_at bigint not null,
     owner text,
     error text,
     created_at bigint not null
   );
   create index outbox_by_lane on outbox (lane, position);
   create table arrivals (
     position integer primary key,
     key text not null unique,
     arrival text,
     at bigint not null
   );
   create index open_arrivals on arrivals (position) where arrival is not null;
   create table cursors (
     account text not null,
     chat text not null,
     message_id text not null,
     at bigint not null,
     primary key (account, chat)
   );
   create table questions (
     asked text primary key,
     event_id bigint not null,
     at bigint not null
   );
   create table jobs (
     id text primary key,
     name_key text not null unique,
     definition text not null,
     enabled integer not null,
     next_at bigint,
     created_at bigint not null
   );
   create table firings (
     id integer primary key,
     job_id text not null references jobs,
     scope_id text references scopes,
     session_key text,
     outcome text,
     started_at bigint not null,
     ended_at bigint
   );
   create index firings_by_job on firings (job_id, id);
   create index open_firings on firings (ended_at);
   create table receipts (
     key text primary key,
     digest text not null,
     answer text not null,
     at bigint not null
   );
   create table gateways (
     owner text primary key,
     url text not null
   )`,

  `create table passes (
     digest text primary key,
     expires_at bigint not null
   );
   create table dashboards (
     owner text primary key,
     url text not null
   );
   create table reviews (
     scope_id text primary key references scopes,
     created_at bigint not null
   )`,

  "alter table runs add column job_id text",

  `create index sends_by_sender on sends (from_key);
   create index sends_by_receiver on sends (to_key)`,

  `create table outages (
     model_key text primary key,
     owner text not null,
     cause text not null,
     failures integer not null,
     next_try_at bigint not null,
     retry_after_at bigint not null,
     probe_until bigint not null
   );
   create table reached_origins (origin text primary key);
   alter table runs add column blocker text;
   alter table runs add column auto_resumes integer not null default 0;
   update runs set state = 'blocked', blocker = '{"reason":"cap"}' where state = 'capped';
   alter table calls add column cached_tokens bigint not null default 0;
   alter table budgets add column unpriced_tokens bigint not null default 0;
   alter table budgets add column turns integer not null default 0;
   insert into budgets (id, tokens, cost_usd, unpriced_tokens)
     select scope_id, sum(input_tokens + output_tokens), coalesce(sum(cost_usd), 0),
       sum(case when cost_usd is null then input_tokens + output_tokens else 0 end)
     from calls where scope_id not in (select id from budgets) group by scope_id`,
];

async function versionOf(db: Db): Promise<number> {
  const { rows } = await sql<{ version: number | null }>`select max(version) as version from migrations`.execute(db);
  return rows[0]?.version ?? 0;
}

/** The statements are SQLite's. `translate` gives them in another dialect. */
export async function migrate(store: Store, translate = (statement: string) => statement): Promise<void> {
  if ((await versionOf(store.db).catch(() => 0)) === MIGRATIONS.length) return;
  await store.transact(async ({ db }) => {
    await sql`create table if not exists migrations (version integer primary key)`.execute(db);
    const version = await versionOf(db);
    if (version > MIGRATIONS.length) throw new UserError((t) => t.store.newer(store.place, version, MIGRATIONS.length));
    for (const [index, migration] of [...MIGRATIONS.entries()].slice(version)) {
      for (const statement of migration.split(";")) await sql.raw(translate(statement)).execute(db);
      await sql`insert into migrations values (${index + 1})`.execute(db);
    }
  });
}
