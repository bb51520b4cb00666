import type { Config } from "../config/config.ts";
import type { Store } from "../store/store.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { Turns } from "./turns.ts";
import type { Worker } from "./worker.ts";

/** The parts that the operations on sessions work with. */
export interface Engine {
  config: Config;
  store: Store;
  turns: Turns;
  lifecycle: Lifecycle;
  worker: Worker;
}
