// `muster store copy`: a home's data into an empty cluster, in one transaction. The file stays as it is.
import fs from "node:fs";
import { type Kysely, sql } from "kysely";
import { type Home, homeAt } from "../config/home.ts";
import type { Deps } from "../deps.ts";
import { UserError } from "../i18n/messages.ts";
import { ownedScopeIds } from "../sessions/store/scopes.ts";
import { isInUse } from "../store/owners.ts";
import type { Db, Store, Tx } from "../store/store.ts";

/** A statement takes 65,535 values, and a row may be large. */
const ROWS_AT_ONCE = 200;
/** These are about processes, and not about the work. */
const LEFT_OUT = ["migrations", "gateways", "dashboards", "reservations", "dashboard_tokens", "outages"];

type Row = Record<string, unknown>;

async function copyTable(from: Db, to: Kysely<Record<string, Row>>, table: string): Promise<number> {
  const name = sql.table(table);
  let copied = 0;
  for (let after = 0; ; ) {
    const page = sql<
      Row & { at_row: number }
    >`select rowid as at_row, * from ${name} where rowid > ${after} order by rowid limit ${ROWS_AT_ONCE}`;
    const { rows } = await page.execute(from);
    if (rows.length === 0) return copied;
    await to
      .insertInto(table)
      .values(rows.map(({ at_row: _, ...row }) => row))
      // So that it is waited for, and the pages do not pile up.
      .returning(sql`1`.as("one"))
      .execute();
    [after, copied] = [rows.at(-1)?.at_row ?? after, copied + rows.length];
  }
}

async function continueNumbering({ db }: Tx): Promise<void> {
  const { rows } = await sql<{ table_name: string; column_name: string }>`
    select table_name, column_name from information_schema.columns
    where table_schema = current_schema() and is_identity = 'YES'`.execute(db);
  for (const { table_name: table, column_name: column } of rows)
    await sql`select setval(pg_get_serial_sequence(${table}, ${column}), max(${sql.ref(column)})) from ${sql.table(table)}`.execute(
      db,
    );
}

/** The workers look for the history of the user's files on their shared volume. */
async function copyHistory({ root, user, history }: Home): Promise<void> {
  const local = homeAt({ MUSTER_HOME: root, HOME: user }).history;
  if (fs.existsSync(local)) await fs.promises.cp(local, history, { recursive: true });
}

/** Returns the number of rows in each table. Work that a crash had left goes to the workers, and paused work stays paused. */
export function copyStore(
  source: Store,
  { config, store, lease }: Deps<"config" | "store" | "lease">,
): Promise<Record<string, number>> {
  return source.transact(async ({ db: from }) => {
    if (await isInUse(from, source.owners)) throw new UserError((t) => t.cluster.inUse);
    // In the order in which they were made, so a table comes after those that it refers to.
    const listed = await sql<{
      name: string;
    }>`select name from sqlite_master where type = 'table' and name not like 'sqlite%' order by rowid`.execute(from);
    const tables = listed.rows.map(({ name }) => name).filter((name) => !LEFT_OUT.includes(name));
    return store.transact(async (tx) => {
      const to = tx.db.withTables<Record<string, Row>>();
      const counts: Record<string, number> = {};
      for (const table of tables) {
        const { rows } = await sql`select 1 from ${sql.table(table)} limit 1`.execute(tx.db);
        if (rows.length > 0) throw new UserError((t) => t.cluster.notEmpty(store.location));
        counts[table] = await copyTable(from, to, table);
      }
      const requests = tx.db.selectFrom("projects").select("id").where("request", "is not", null);
      counts.projects = (counts.projects ?? 0) - (await requests.execute()).length;
      await continueNumbering(tx);
      await copyHistory(config().home);
      for (const scopeId of await ownedScopeIds(tx.db)) await lease.acquire(tx, scopeId);
      tx.wake();
      return counts;
    });
  });
}
