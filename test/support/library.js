// The library on a test's home. It spares a test that runs many projects the start of a process for each.
import { onTestFinished } from "vitest";
import { openHome } from "../../dist/index.js";
import { task } from "./world.js";

export async function libraryIn(w) {
  w.copyStore();
  w.muster.ensureWorker?.();
  const home = await openHome({ env: w.env });
  onTestFinished(home.close);
  const run = (project, id, more) =>
    home.run({ plan: { project, tasks: [task(id)], retryLimit: 0 }, dir: w.at("dir"), ...more });
  const changes = async (project) => (await home.diff(project)).map(({ path, change }) => `${change} ${path}`);
  return { home, run, changes };
}
