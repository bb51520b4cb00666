// All that a decision about a session depends on, read once for that decision.

import type { Tx } from "../store/store.ts";
import type { StoredInboxMessage } from "./store/inbox.ts";
import { readInbox } from "./store/inbox.ts";
import type { Run } from "./store/runs.ts";
import { awaitedRuns, openRunOf, StaleClaimError } from "./store/runs.ts";
import { openSendsReadBy } from "./store/sends.ts";
import type { Session } from "./store/sessions.ts";
import { readSession } from "./store/sessions.ts";

export interface SessionState {
  session: Session;
  /** Its run that has not ended. */
  run: Run | undefined;
  inbox: StoredInboxMessage[];
  /** How many of its children have yet to announce their end. */
  awaitedChildren: number;
  /** The sends that its run has read and not answered. */
  sendIds: string[];
}

export async function loadSessionState(tx: Tx, key: string): Promise<SessionState> {
  const { db } = tx;
  const session = await readSession(db, key);
  tx.requireScope(session.scopeId);
  const run = await openRunOf(db, key);
  const sends = run && !session.settings.isClosed ? await openSendsReadBy(db, run.id) : [];
  const [inbox, children] = [await readInbox(db, key), await awaitedRuns(db, key)];
  return { session, run, inbox, awaitedChildren: children.length, sendIds: sends.map(({ id }) => id) };
}

/** For a run that the caller has read earlier. Throws `StaleClaimError` if it has moved on since. */
export async function loadStateOf(tx: Tx, { sessionKey, id, claim, state }: Run): Promise<SessionState & { run: Run }> {
  const { run, ...rest } = await loadSessionState(tx, sessionKey);
  if (run?.id !== id || run.claim !== claim || run.state !== state) throw new StaleClaimError();
  return { ...rest, run };
}
