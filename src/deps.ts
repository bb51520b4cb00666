// The engine's parts, by the names under which `engine.ts` hands them to each other.

import type { LiveConfig } from "./config/config.ts";
import type { History } from "./history/history.ts";
import type { Models } from "./models/models.ts";
import type { Outages } from "./models/outages.ts";
import type { Delivery } from "./projects/delivery/service.ts";
import type { Finalizer } from "./projects/finalize.ts";
import type { FollowUps } from "./projects/follow-up/service.ts";
import type { Worktrees } from "./projects/git/worktrees.ts";
import type { ProjectHistory } from "./projects/history.ts";
import type { Launcher } from "./projects/launch.ts";
import type { Requests } from "./projects/planner/requests.ts";
import type { Preflight } from "./projects/preflight.ts";
import type { Questions } from "./projects/questions/service.ts";
import type { ProjectScheduler } from "./projects/scheduler/apply.ts";
import type { ProjectService } from "./projects/service.ts";
import type { ProjectStore } from "./projects/store.ts";
import type { ProjectViews } from "./projects/views/service.ts";
import type { Executor } from "./runtime/executor.ts";
import type { Lease } from "./runtime/lease.ts";
import type { RunQueue } from "./runtime/run-queue.ts";
import type { ScopeWork, Supervisor } from "./runtime/supervisor.ts";
import type { SessionLifecycle } from "./sessions/apply.ts";
import type { RunKindTable } from "./sessions/run-kind.ts";
import type { AgentChecks } from "./sessions/setup/agent-checks.ts";
import type { TurnRunner } from "./sessions/turn/runner.ts";
import type { Store } from "./store/store.ts";
import type { McpServers } from "./tools/mcp/servers.ts";
import type { Shells } from "./tools/shell/shells.ts";
import type { Tool } from "./tools/tool.ts";

export interface Parts {
  config: LiveConfig;
  store: Store;
  /** Aborted when this process begins to stop, for whatever reason. */
  stopping: AbortSignal;
  models: Models;
  outages: Outages;
  history: History;
  shells: Shells;
  servers: McpServers;
  tools: () => readonly Tool[];
  agents: AgentChecks;
  runKinds: RunKindTable;
  lifecycle: SessionLifecycle;
  turns: TurnRunner;
  executor: Executor;
  lease: Lease;
  queue: RunQueue;
  supervisor: Supervisor;
  workIn: (scopeId: string) => Promise<ScopeWork | undefined>;
  projectStore: ProjectStore;
  scheduler: ProjectScheduler;
  worktrees: Worktrees;
  preflight: Preflight;
  followUps: FollowUps;
  launcher: Launcher;
  requests: Requests;
  projectViews: ProjectViews;
  projectHistory: ProjectHistory;
  delivery: Delivery;
  finalizer: Finalizer;
  projects: ProjectService;
  questions: Questions;
}

/** A part names those that it needs, and can reach no other. */
export type Deps<Name extends keyof Parts> = Pick<Parts, Name>;
