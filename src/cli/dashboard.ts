// `muster dashboard`, and `--ui`.
import { endSettledFirings } from "../cron/endings.ts";
import { Keeper } from "../dispatch/keeper.ts";
import { snapshotOf } from "../dispatch/project-file.ts";
import type { ProjectRef } from "../dispatch/project-store.ts";
import { requireToken } from "../gateway/guard.ts";
import { signInLink } from "../gateway/passes.ts";
import { listen } from "../gateway/server.ts";
import { Refusal } from "../i18n/messages.ts";
import { Paused } from "../sessions/worker.ts";
import { dashboardUrl, enrol } from "../store/gateways.ts";
import { type Context, EXIT, type ExitCode, exitCodeOf, plainLog } from "./context.ts";

const LOOK_MS = 250;

export async function dashboard({ muster, terminal, json }: Context): Promise<ExitCode> {
  const url = await dashboardUrl(muster.store.db, muster.worker.owners);
  if (!url) throw new Refusal((t) => t.gateway.isDown);
  const link = await signInLink(muster, url);
  if (json) terminal.printJson({ link });
  else terminal.print(link);
  return EXIT.done;
}

/** Drives the project, and then stays for whatever is done on the dashboard. Ctrl-C is a pause only if work is going on. */
export async function withDashboard(context: Context, project: ProjectRef): Promise<ExitCode> {
  const { muster, terminal, progress, json, t } = context;
  const { store, worker } = muster;
  const log = { ...plainLog(context), info() {} };
  await requireToken(muster, process.env);
  const { server, url } = await listen(muster, 0, log);
  await store.transact((tx) => enrol(tx, worker.owners, "dashboards", url));
  terminal.tell(t.gateway.signIn(await signInLink(muster, url, `/projects/${encodeURIComponent(project.name)}`)));

  const keeper = new Keeper(muster, log, () => false);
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
    for await (const _ of store.pulses(LOOK_MS, worker.halting)) {
      await keeper.look();
      await endSettledFirings(muster);
    }
  } finally {
    server.close().closeAllConnections();
  }
  await keeper.close();
  if (wasBusy || !(worker.halting.reason instanceof Paused)) throw worker.halting.reason;
  const { file } = await snapshotOf(muster, project.id);
  if (json) terminal.printJson(file);
  return exitCodeOf(file);
}
