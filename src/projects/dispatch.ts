import type { SessionDeps } from "../sessions/engine.ts";
import type { Worktrees } from "./git/worktrees.ts";
import type { Projects } from "./scheduler/apply.ts";

/** The parts of the engine that the operations on projects work with. */
export interface Dispatch extends SessionDeps {
  projects: Projects;
  worktrees: Worktrees;
}
