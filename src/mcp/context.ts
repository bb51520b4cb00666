// What the MCP server's tools work with. The two transports differ only in who drives the work.

import type { Engine } from "../engine.ts";
import { projectExists } from "../projects/store.ts";
import type { Change } from "../store/store.ts";
import { motionOf } from "./status.ts";

const LOOK_MS = 250;

export interface McpContext {
  engine: Engine;
  allowApprovals: boolean;
  /** Commits a change, and has the work that it sets off driven. */
  commit<Result>(change: Change<Result>): Promise<Result>;
  /** Has work driven that has no live process. It may refuse. */
  rescue(scopeId: string): Promise<void>;
}

/** Settles when the work has come to rest or the time is up, and with `planned` as soon as it is a project. */
export async function waitUntil(
  goal: "planned" | "at-rest",
  { engine, rescue }: McpContext,
  scopeId: string,
  seconds: number,
  signal: AbortSignal,
): Promise<void> {
  const { store } = engine;
  const deadline = Date.now() + seconds * 1000;
  for await (const _ of store.changes(LOOK_MS, signal)) {
    const motion = await motionOf(engine, scopeId);
    if (motion === "adrift") await rescue(scopeId);
    if (motion === "paused" || motion === "at-rest" || Date.now() >= deadline) return;
    if (goal === "planned" && (await projectExists(store.db, scopeId))) return;
  }
}
