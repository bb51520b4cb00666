import type { Engine } from "../sessions/engine.ts";
import type { Projects } from "./projects.ts";
import type { Worktrees } from "./worktrees.ts";

/** The parts of the engine that the operations on projects work with. */
export interface Dispatch extends Engine {
  projects: Projects;
  worktrees: Worktrees;
}
