import type { Config } from "../config/config.ts";
import type { Worker } from "../runtime/executor.ts";
import type { Store } from "../store/store.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { Turns } from "./turn.ts";

/** The parts that the operations on sessions work with. */
export interface SessionDeps {
  config: Config;
  store: Store;
  turns: Turns;
  lifecycle: Lifecycle;
  worker: Worker;
}
