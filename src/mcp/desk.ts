// What the MCP server's tools work with. The two transports differ only in who drives the work.
import { projectExists } from "../dispatch/project-store.ts";
import type { Muster } from "../muster.ts";
import type { Change } from "../store/store.ts";
import { motionOf } from "./standing.ts";

const LOOK_MS = 250;

export interface Desk {
  muster: Muster;
  allowApprovals: boolean;
  /** Commits a change, and has the work that it sets off driven. */
  commit<Result>(change: Change<Result>): Promise<Result>;
  /** Has work driven that has no live process. It may refuse. */
  rescue(scopeId: string): Promise<void>;
}

/** Settles when the work has come to rest or the time is up, and with `planned` as soon as it is a project. */
export async function waitUntil(
  goal: "planned" | "at-rest",
  { muster, rescue }: Desk,
  scopeId: string,
  seconds: number,
  signal: AbortSignal,
): Promise<void> {
  const { store } = muster;
  const deadline = Date.now() + seconds * 1000;
  for await (const _ of store.pulses(LOOK_MS, signal)) {
    const motion = await motionOf(muster, scopeId);
    if (motion === "adrift") await rescue(scopeId);
    if (motion === "paused" || motion === "at-rest" || Date.now() >= deadline) return;
    if (goal === "planned" && (await projectExists(store.db, scopeId))) return;
  }
}
