// What the MCP server's tools work with.
import type { Engine } from "../engine.ts";

const POLL_MS = 250;

export interface McpContext {
  engine: Engine;
  allowApprovals: boolean;
  /** Called for work that has no live process. It may refuse. A gateway adopts such work by itself. */
  recover?(scopeId: string): Promise<void>;
}

/** Settles when the work has come to rest or the time is up, and with `planned` as soon as it has a graph. */
export async function waitUntil(
  goal: "planned" | "at-rest",
  { engine, recover }: McpContext,
  id: string,
  seconds: number,
  signal: AbortSignal,
): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  for await (const _ of engine.store.changes(POLL_MS, signal)) {
    const status = await engine.projectViews.status(id);
    // Once a follow-up has started, its id leads to its project, which is then the scope to recover.
    const header = await engine.projectViews.find(id);
    if (status === "orphaned") await recover?.(header.id);
    else if (status !== "held") return;
    if (Date.now() >= deadline || (goal === "planned" && !header.request)) return;
  }
}
