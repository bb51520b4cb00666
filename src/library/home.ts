// The library as a front: the same engine as the command's, with no terminal and no signal handlers.
import { once } from "node:events";
import * as z from "zod";
import { Sender } from "../channels/sender.ts";
import { type Config, loadConfig } from "../config/config.ts";
import { cancelProject, checkResume, findProject, isUnfinished, resumeProject, stepIn } from "../dispatch/control.ts";
import { drive } from "../dispatch/drive.ts";
import { runOptionsOf } from "../dispatch/options.ts";
import { order, runFields, submitOrder, words } from "../dispatch/orders.ts";
import { type Snapshot, snapshotOf } from "../dispatch/project-file.ts";
import { planAndDrive } from "../dispatch/unattended.ts";
import { allOf, messagesIn, Refusal, type Text } from "../i18n/messages.ts";
import type { Home, HomeOptions, Project } from "../index.ts";
import { strictly } from "../input/parse.ts";
import { type Muster, openMuster } from "../muster.ts";
import { Paused } from "../sessions/worker.ts";
import { recordEvent } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import { customTool } from "./custom-tool.ts";
import { Feed } from "./feed.ts";

/** A relative directory starts from the program's own. */
const anyDir = { dir: words.optional() };

const decision = z.discriminatedUnion("type", [
  z.object({ type: z.literal("approve"), taskId: words, note: z.string().optional() }),
  z.object({ type: z.literal("reject"), taskId: words, note: words }),
  z.object({ type: z.literal("provide"), taskId: words, result: words }),
  z.object({ type: z.literal("retry"), taskId: words }),
  z.object({ type: z.literal("skip"), taskId: words }),
]);

const withCode = (message: string, code: string) => Object.assign(new Error(message), { code });

function publicError(error: unknown, config?: Config): unknown {
  const t = messagesIn(config?.language);
  if (error instanceof Paused) return withCode(t.library.closed, "closed");
  return error instanceof Refusal ? withCode(config?.secrets.mask(error.text(t)) ?? error.message, error.kind) : error;
}

function publicProject({ file: { project, status, dir, tasks, usage, finalMessage } }: Snapshot): Project {
  const shown = tasks.map(({ id, status, result, error }) => ({ id, status, result, error }));
  return { project, status, dir, tasks: shown, usage, finalMessage };
}

function homeOf(muster: Muster): Home {
  const { config, store, worker } = muster;
  const t = messagesIn(config.language);
  const feed = new Feed(muster);
  const closing = new AbortController();
  const working = new Set<Promise<unknown>>();
  let toolsAdded: Promise<unknown> = Promise.resolve();
  const sender = new Sender(muster, { signal: new AbortController().signal, tell() {} });
  const sending = sender.during(() => once(closing.signal, "abort").then(() => Promise.allSettled(working)));
  let closed: Promise<void> | undefined;

  function whileOpen<Result>(work: () => Result): Result {
    try {
      closing.signal.throwIfAborted();
      return work();
    } catch (error) {
      throw publicError(error, config);
    }
  }

  async function seeThrough(work: () => Promise<Snapshot>): Promise<Project> {
    const done = whileOpen(async () => {
      await toolsAdded;
      return work().finally(() => feed.catchUp());
    });
    working.add(done);
    return done
      .then(publicProject, (error) => Promise.reject(publicError(error, config)))
      .finally(() => working.delete(done));
  }

  async function tell(tx: Tx, id: string, warnings: Text[]): Promise<void> {
    for (const text of allOf(warnings, t)) await recordEvent(tx, id, { type: "notice", taskId: null, text });
  }

  return {
    warnings: () => allOf(muster.warnings(), t),
    addTool(given) {
      const adding = toolsAdded.then(async () => muster.addTool(await whileOpen(() => customTool(given))));
      toolsAdded = adding.catch(() => {});
      return adding.catch((error) => Promise.reject(publicError(error, config)));
    },
    onEvent: (listener) => whileOpen(() => feed.add(listener)),
    run: (work) =>
      seeThrough(async () => {
        const given = strictly(order.extend(anyDir), work);
        const { start, warnings } = await submitOrder(muster, given, runOptionsOf(config, given));
        const id = await store.transact((tx) => start(tx).then(({ id }) => tell(tx, id, warnings).then(() => id)));
        const reached = await planAndDrive(muster, id);
        if ("error" in reached) throw withCode(reached.error, "unplanned");
        return reached;
      }),
    resume: (name, flags = {}) =>
      seeThrough(async () => {
        const options = runOptionsOf(config, strictly(runFields.extend(anyDir), flags));
        const project = await findProject(muster, String(name));
        sender.isNeeded = true;
        if (!isUnfinished(project)) return snapshotOf(muster, project.id);
        const warnings = await checkResume(muster, project.id, options);
        await store.transact((tx) =>
          tell(tx, project.id, warnings).then(() => resumeProject(muster, tx, project.id, options)),
        );
        return drive(muster, project.id);
      }),
    decide: (name, given) =>
      seeThrough(async () => {
        const { id } = await findProject(muster, String(name));
        await store.transact(await stepIn(muster, id, strictly(decision, given)));
        return drive(muster, id);
      }),
    cancel: (name) =>
      seeThrough(async () => {
        const project = await findProject(muster, String(name));
        await store.transact((tx) => cancelProject(muster, tx, project));
        return (isUnfinished(project) ? drive : snapshotOf)(muster, project.id);
      }),
    close() {
      closing.abort(new Paused());
      closed ??= Promise.all([worker.halt(), sending])
        .then(() => feed.close())
        .finally(muster.close);
      return closed;
    },
  };
}

export async function openLibrary({ home, env = process.env }: HomeOptions): Promise<Home> {
  return loadConfig({ ...env, ...(home && { MUSTER_HOME: home }) })
    .then(openMuster)
    .then(homeOf, (error) => Promise.reject(publicError(error)));
}
