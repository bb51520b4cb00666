// `muster dashboard`, and `--ui`.
import { endSettledJobRuns } from "../../cron/job-outcomes.ts";
import { signInLink } from "../../gateway/dashboard-auth.ts";
import { requireToken } from "../../gateway/guard.ts";
import { listen } from "../../gateway/server.ts";
import { UserError } from "../../i18n/messages.ts";
import type { ProjectRef } from "../../projects/lifecycle.ts";
import { Paused } from "../../shutdown.ts";
import { dashboardUrl, registerServer } from "../../store/gateways.ts";
import { type Context, type ExitCode, exitCodeOf, output, plainLog } from "../context.ts";

const POLL_MS = 250;

export async function dashboard(context: Context): Promise<void> {
  const { engine } = context;
  const url = await dashboardUrl(engine.store);
  if (!url) throw new UserError((t) => t.gateway.isDown);
  const link = await signInLink(engine, url);
  output(context, { link }, link);
}

/** Follows the project, and then stays for whatever is done on the dashboard. Ctrl-C is a pause only if work is going on. */
export async function withDashboard(context: Context, project: ProjectRef): Promise<ExitCode> {
  const { engine, terminal, progress, json, t } = context;
  const { store, stopping } = engine;
  const log = { ...plainLog(context), info() {} };
  await requireToken(engine, process.env);
  const { server, url } = await listen(engine, 0, log);
  await registerServer(store, "dashboards", url);
  terminal.log(t.gateway.signIn(await signInLink(engine, url, `/projects/${encodeURIComponent(project.name)}`)));

  context.signal.throwIfAborted();
  let [isShown, wasBusy] = [false, true];
  stopping.addEventListener("abort", () => {
    wasBusy = !isShown || engine.isWorking();
  });
  const following = progress.followProject(project).then((view) => {
    if ("file" in view && !json) terminal.print(view.file.finalMessage);
    terminal.log(t.gateway.staysUp, "dim");
    isShown = true;
  }, engine.stop);
  try {
    for await (const _ of store.changes(POLL_MS, stopping)) await endSettledJobRuns(engine);
  } finally {
    server.close().closeAllConnections();
  }
  await following;
  if (wasBusy || !(stopping.reason instanceof Paused)) throw stopping.reason;
  const { file } = await engine.projectViews.snapshot(project.id);
  if (json) terminal.printJson(file);
  return exitCodeOf(file);
}
