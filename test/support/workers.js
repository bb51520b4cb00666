import { expect } from "vitest";
import { templateUrl } from "./cluster.js";
import { copyOf, postgresBin, startPostgres } from "./postgres.js";
import { skip, world } from "./world.js";

/** Each worker has a key of its own, by which the model tells who is calling. */
export async function cluster(context, script, config, url) {
  if (!postgresBin()) skip(context, "needs PostgreSQL");
  const w = await world(script, config);
  w.env.MUSTER_STORE_URL = url ?? (await copyOf(templateUrl()));
  w.worker = async (name, ...flags) => {
    const { TEST_API_KEY } = w.env;
    w.env.TEST_API_KEY = name;
    const running = w.muster("worker", ...flags);
    Object.assign(w.env, { TEST_API_KEY });
    await expect.poll(() => running.stderr).toContain("Taking work");
    return running;
  };
  return w;
}

/** For a test that stops the server. */
export async function ownServer(context) {
  if (!postgresBin()) skip(context, "needs PostgreSQL");
  const server = await startPostgres();
  context.onTestFinished(server.remove);
  return server;
}
