import type { Config } from "../config/config.ts";
import type { Turns } from "../sessions/turns.ts";
import type { Worker } from "../sessions/worker.ts";
import type { Store } from "../store/store.ts";
import type { Projects } from "./projects.ts";

/** The parts of the engine that the operations on projects work with. */
export interface Dispatch {
  config: Config;
  store: Store;
  turns: Turns;
  worker: Worker;
  projects: Projects;
}
