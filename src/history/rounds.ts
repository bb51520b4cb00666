// A round is the work that one undo takes back: a project's from its first change until it comes to rest, or all that
// one message to a conversation sets off. It has a row for each directory that it has worked in.
//
//   open ⇄ holding ──▶ done ──▶ undoing ──▶ undone ──▶ redoing ──▶ done
import { randomUUID } from "node:crypto";
import type { Selectable } from "kysely";
import { decode, encode } from "../store/json.ts";
import type { Owners } from "../store/owners.ts";
import { prepared } from "../store/prepared.ts";
import type { Tables } from "../store/schema.ts";
import type { Db, Tx } from "../store/store.ts";
import { isWithin } from "../tools/access.ts";

/** `holding`: it is a project's, and no other project may change the directory meanwhile. */
export type RoundState = "open" | "holding" | "done" | "undoing" | "undone" | "redoing";

const OPEN = ["open", "holding"] as const;

const roundOf = (row: Selectable<Tables["rounds"]>) => ({
  id: row.id,
  scopeId: row.scope_id,
  number: row.number,
  dir: row.dir,
  state: row.state,
  commits: row.commits ? decode(row.commits) : undefined,
  revert: row.revert,
  touchedAt: row.touched_at,
});

export type Round = ReturnType<typeof roundOf>;

export const isOpen = ({ state }: Round): boolean => state === "open" || state === "holding";
export const isReverting = ({ state }: Round): boolean => state === "undoing" || state === "redoing";
export const isUndone = ({ state }: Round): boolean => state === "undoing" || state === "undone";

/** With worktrees, a round with no commits is an `apply`, which only copies the work. */
export const isWork = ({ commits }: Round, { isolation }: { isolation?: unknown }): boolean =>
  commits !== undefined || !isolation;

const inScope = (db: Db, scopeId: string) => db.selectFrom("rounds").selectAll().where("scope_id", "=", scopeId);
const selectRounds = prepared((db, { scopeId }: { scopeId: string }) => inScope(db, scopeId).orderBy("number"));
const selectOpen = prepared((db, { scopeId }: { scopeId: string }) => inScope(db, scopeId).where("state", "in", OPEN));

/** Oldest first. */
export const roundsOf = async (db: Db, scopeId: string): Promise<Round[]> =>
  (await selectRounds(db, { scopeId })).map(roundOf);

export const openRoundsOf = async (db: Db, scopeId: string): Promise<Round[]> =>
  (await selectOpen(db, { scopeId })).map(roundOf);

/** The rounds of a conversation, and of the projects that it has dispatched. */
export async function roundsSetOffBy(db: Db, session: { scopeId: string; key: string }): Promise<Round[]> {
  const rows = await db
    .selectFrom("rounds")
    .innerJoin("scopes", "scopes.id", "rounds.scope_id")
    .selectAll("rounds")
    .select("scopes.settings")
    .execute();
  return rows
    .filter((row) => row.scope_id === session.scopeId || decode(row.settings).origin === session.key)
    .map(roundOf);
}

/** The scopes in which something has ever been undone. */
export async function revertedScopeIds(db: Db): Promise<Set<string>> {
  const rows = await db.selectFrom("rounds").select("scope_id").where("revert", "is not", null).execute();
  return new Set(rows.map(({ scope_id }) => scope_id));
}

export const revertingRounds = async (db: Db): Promise<Round[]> =>
  (await db.selectFrom("rounds").selectAll().where("state", "in", ["undoing", "redoing"]).execute()).map(roundOf);

/** Joins the scope's open round, if it has one in another directory. With `commits` it is a finished round on a branch. */
export async function insertRound(tx: Tx, scopeId: string, dir: string, commits?: string[]): Promise<Round> {
  const last = (await inScope(tx.db, scopeId).orderBy("number", "desc").limit(1).execute()).map(roundOf)[0];
  const row: Tables["rounds"] = {
    id: randomUUID(),
    scope_id: scopeId,
    number: (last?.number ?? 0) + (last && isOpen(last) ? 0 : 1),
    dir,
    state: commits ? "done" : "open",
    commits: commits ? encode(commits) : null,
    revert: null,
    touched_at: tx.now,
  };
  await tx.db.insertInto("rounds").values(row).execute();
  return roundOf(row);
}

/** A round for changes that are brought into a directory from elsewhere. `revert` holds them, and a redo writes them. */
export async function insertApplication(tx: Tx, round: Pick<Round, "id" | "scopeId" | "dir" | "revert">) {
  const { id, scopeId, dir, revert } = round;
  const number = ((await roundsOf(tx.db, scopeId)).at(-1)?.number ?? 0) + 1;
  const row = { id, scope_id: scopeId, number, dir, commits: null, revert, touched_at: tx.now };
  await tx.db
    .insertInto("rounds")
    .values({ ...row, state: "redoing" })
    .execute();
}

export async function updateRound(tx: Tx, { id }: Pick<Round, "id">, change: { state: RoundState; revert?: string }) {
  await tx.db
    .updateTable("rounds")
    .set({ ...change, touched_at: tx.now })
    .where("id", "=", id)
    .execute();
}

export async function closeRounds(tx: Tx, scopeId: string): Promise<void> {
  const open = tx.db.updateTable("rounds").where("scope_id", "=", scopeId).where("state", "in", OPEN);
  await open.set({ state: "done" }).execute();
}

/** The other projects that hold this directory, one inside it or one around it. Only one with a live owner is at work. */
export async function holdersOf(db: Db, owners: Owners, scopeId: string, dir: string) {
  const rows = await db
    .selectFrom("rounds")
    .innerJoin("scopes", "scopes.id", "rounds.scope_id")
    .innerJoin("projects", "projects.id", "rounds.scope_id")
    .select(["rounds.id", "dir", "owner", "name"])
    .where("state", "=", "holding")
    .where("scope_id", "!=", scopeId)
    .execute();
  const overlapping = rows.filter((row) => isWithin(row.dir, dir) || isWithin(dir, row.dir));
  return Promise.all(
    overlapping.map(async ({ id, name, owner }) => ({ id, name, isAtWork: await owners.isAlive(owner) })),
  );
}
