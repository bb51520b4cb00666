// Files that come with an answer or with a rejection's note, after the work has begun.
import path from "node:path";
import type { Deps } from "../deps.ts";
import { attach, type Copy, checkAttachments, stagingDirOf } from "../sessions/inputs/attachments.ts";
import { unfinishedRuns } from "../sessions/store/runs.ts";
import { amendScope, readScope } from "../sessions/store/scopes.ts";
import { amendSession, readSession } from "../sessions/store/sessions.ts";
import type { Tx } from "../store/store.ts";
import { realPath } from "../tools/access.ts";
import { plannerMayRead } from "./planner/setup.ts";
import { projectWithId, saveRequest } from "./store.ts";

const union = (earlier: string[] = [], more: string[]) => [...new Set([...earlier, ...more])];

/** Copies files to a project's or a request's `inputs/`. Its runs learn of them from the note on where they work. */
export async function addAttachments(deps: Deps<"config" | "scheduler">, tx: Tx, id: string, files: string[] = []) {
  if (files.length === 0) return;
  checkAttachments(files);
  const [config, { settings }] = [deps.config(), await readScope(tx.db, id)];
  const request = (await projectWithId(tx.db, id))?.request;
  const dir = settings.dir ?? request?.options.dir ?? stagingDirOf(config, id);
  const copies: Copy[] = [];
  const names = attach(dir, files, copies);
  const attachments = union(settings.attachments, names);
  if (request) {
    const options = { ...request.options, attach: attachments.map((name) => path.join(dir, name)) };
    const toTakeBack = options.dir ? [...(request.copies ?? []), ...copies] : undefined;
    await saveRequest(tx, id, { ...request, options, copies: toTakeBack });
    await amendScope(tx, id, { dir, attachments });
  } else await deps.scheduler.reconfigure(tx, id, (present) => ({ ...present, attachments }));

  for (const { scopeId, sessionKey, wait } of await unfinishedRuns(tx.db)) {
    if (scopeId !== id || wait?.for !== "answer") continue;
    const session = await readSession(tx.db, sessionKey);
    const { forcedTool, attachments: earlier } = session.settings;
    // A planner that had nothing to look at has no tools for it, and a worktree got its copies when it was made.
    if (forcedTool) await amendSession(tx, session, { forcedTool: { ...forcedTool, mayLook: plannerMayRead(config) } });
    else if (settings.isolation) {
      const paths = names.map((name) => realPath(path.join(dir, name)));
      await amendSession(tx, session, { attachments: union(earlier, paths) });
    }
  }
}
