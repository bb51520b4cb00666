// `muster dashboard`, and `--ui`.
import { endSettledJobRuns } from "../../cron/job-outcomes.ts";
import { signInLink } from "../../gateway/dashboard-auth.ts";
import { requireToken } from "../../gateway/guard.ts";
import { listen } from "../../gateway/server.ts";
import { UserError } from "../../i18n/messages.ts";
import type { ProjectRef } from "../../projects/store.ts";
import { snapshotOf } from "../../projects/views/project-file.ts";
import { Paused } from "../../runtime/executor.ts";
import { Keeper } from "../../runtime/watcher.ts";
import { dashboardUrl, enrol } from "../../store/gateways.ts";
import { type Context, EXIT, type ExitCode, exitCodeOf, plainLog } from "../context.ts";

const LOOK_MS = 250;

export async function dashboard({ engine, terminal, json }: Context): Promise<ExitCode> {
  const url = await dashboardUrl(engine.store.db, engine.worker.owners);
  if (!url) throw new UserError((t) => t.gateway.isDown);
  const link = await signInLink(engine, url);
  if (json) terminal.printJson({ link });
  else terminal.print(link);
  return EXIT.done;
}

/** Drives the project, and then stays for whatever is done on the dashboard. Ctrl-C is a pause only if work is going on. */
export async function withDashboard(context: Context, project: ProjectRef): Promise<ExitCode> {
  const { engine, terminal, progress, json, t } = context;
  const { store, worker } = engine;
  const log = { ...plainLog(context), info() {} };
  await requireToken(engine, process.env);
  const { server, url } = await listen(engine, 0, log);
  await store.transact((tx) => enrol(tx, worker.owners, "dashboards", url));
  terminal.tell(t.gateway.signIn(await signInLink(engine, url, `/projects/${encodeURIComponent(project.name)}`)));

  const keeper = new Keeper(engine, log, () => false);
  let wasBusy = true;
  worker.halting.addEventListener("abort", () => {
    wasBusy = !keeper.isIdle;
  });
  context.signal.throwIfAborted();
  const driving = progress.drive([project]).then(([file]) => {
    if (file && !json) terminal.print(file.finalMessage);
    terminal.tell(t.gateway.staysUp, "dim");
  });
  keeper.leaveTo(
    project.id,
    driving.catch((error) => worker.halt(error)),
  );
  try {
    for await (const _ of store.changes(LOOK_MS, worker.halting)) {
      await keeper.look();
      await endSettledJobRuns(engine);
    }
  } finally {
    server.close().closeAllConnections();
  }
  await keeper.close();
  if (wasBusy || !(worker.halting.reason instanceof Paused)) throw worker.halting.reason;
  const { file } = await snapshotOf(engine, project.id);
  if (json) terminal.printJson(file);
  return exitCodeOf(file);
}
