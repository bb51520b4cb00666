import type { ProjectRequest } from "../projects/lifecycle.ts";
import { isBindingLive } from "../sessions/binding-expiry.ts";
import { decode } from "../store/json.ts";
import type { Db } from "../store/store.ts";

export interface References {
  /** Nothing in these may go. */
  scopeIds: Set<string | null>;
  sessionKeys: Set<string>;
  /** What a scope needs for as long as it stays: the session that it reports to, and the budget that it spends from. */
  dependencies: { by: string; sessionKey: string | undefined; budgetId: string | undefined }[];
}

async function busyScopeIds(db: Db): Promise<Set<string | null>> {
  const openJobRuns = db.selectFrom("job_runs").select("scope_id").where("ended_at", "is", null);
  const heldOrPaused = db
    .selectFrom("scopes")
    .select("id as scope_id")
    .where((row) => row.or([row("owner", "is not", null), row("paused", "=", 1)]));
  const rows = await openJobRuns.union(db.selectFrom("outbox").select("scope_id")).union(heldOrPaused).execute();
  const runs = await db
    .selectFrom("runs")
    .select(["scope_id", "wait"])
    .where("state", "in", ["queued", "running", "waiting", "blocked"])
    .execute();
  const atWork = runs.flatMap(({ scope_id, wait }) => {
    const awaited = wait && decode(wait);
    return awaited && awaited.for === "scope" ? [scope_id, awaited.scopeId] : [scope_id];
  });
  const requests = await db
    .selectFrom("projects")
    .select(["id", "phase", "request"])
    .where("phase", "in", ["planning", "asking", "awaiting-approval", "failed"])
    .execute();
  // One that has failed under review, or with answers, waits for its person too.
  const waits = ({ approval, answers = [] }: ProjectRequest) => approval.by === "review" || answers.length > 0;
  const open = requests.filter(({ phase, request }) => phase !== "failed" || (request && waits(decode(request))));
  const followed = open.flatMap(({ request }) => (request && decode(request).followsUp?.id) || []);
  return new Set([...rows.map((row) => row.scope_id), ...atWork, ...open.map(({ id }) => id), ...followed]);
}

/** A chain's length is bounded by counting its sends, so all of them stay while one is open. */
export async function keysInOpenChains(db: Db): Promise<string[]> {
  const open = db.selectFrom("sends").select("chain_id").where("is_open", "=", 1);
  const sends = await db.selectFrom("sends").select(["from_key", "to_key"]).where("chain_id", "in", open).execute();
  return sends.flatMap((send) => [send.from_key, send.to_key]);
}

async function boundKeys(db: Db): Promise<string[]> {
  const bindings = await db.selectFrom("bindings").selectAll().execute();
  return bindings.flatMap((binding) => (isBindingLive(binding, Date.now()) ? binding.session_key : []));
}

export async function liveReferences(db: Db): Promise<References> {
  const scopes = await db
    .selectFrom("scopes")
    .select(["id", "settings"])
    .where((row) => row.or([row("settings", "like", '%"origin"%'), row("settings", "like", '%"budgetId"%')]))
    .execute();
  return {
    scopeIds: await busyScopeIds(db),
    sessionKeys: new Set([...(await keysInOpenChains(db)), ...(await boundKeys(db))]),
    dependencies: scopes.map(({ id, settings }) => {
      const { origin, budgetId } = decode(settings);
      return { by: id, sessionKey: origin, budgetId };
    }),
  };
}
