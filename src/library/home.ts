// The library as a front: the same engine as the command's, with no terminal and no signal handlers.
import { once } from "node:events";
import * as z from "zod";
import { CommandSender } from "../channels/command-sender.ts";
import { type Config, loadConfig } from "../config/config.ts";
import { type Engine, openEngine } from "../engine.ts";
import { allOf, type LocalizedText, messagesIn, UserError } from "../i18n/messages.ts";
import type { Home, HomeOptions, Project } from "../index.ts";
import { strictly } from "../input/parse.ts";
import { drive } from "../projects/finalize.ts";
import { runOptionsOf } from "../projects/options.ts";
import { order, runFields, submitOrder, words } from "../projects/orders.ts";
import { cancelProject, checkResume, findProject, isUnfinished, resumeProject, stepIn } from "../projects/service.ts";
import { planAndDrive } from "../projects/unattended.ts";
import { type Snapshot, snapshotOf } from "../projects/views/project-file.ts";
import { Paused } from "../runtime/executor.ts";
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
  return error instanceof UserError
    ? withCode(config?.secrets.mask(error.text(t)) ?? error.message, error.kind)
    : error;
}

function publicProject({ file: { project, status, dir, tasks, usage, finalMessage } }: Snapshot): Project {
  const shown = tasks.map(({ id, status, result, error }) => ({ id, status, result, error }));
  return { project, status, dir, tasks: shown, usage, finalMessage };
}

function homeOf(engine: Engine): Home {
  const { config, store, worker } = engine;
  const t = messagesIn(config.language);
  const feed = new Feed(engine);
  const closing = new AbortController();
  const working = new Set<Promise<unknown>>();
  let toolsAdded: Promise<unknown> = Promise.resolve();
  const sender = new CommandSender(engine, { signal: new AbortController().signal, tell() {} });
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

  async function tell(tx: Tx, id: string, warnings: LocalizedText[]): Promise<void> {
    for (const text of allOf(warnings, t)) await recordEvent(tx, id, { type: "notice", taskId: null, text });
  }

  return {
    warnings: () => allOf(engine.warnings(), t),
    addTool(given) {
      const adding = toolsAdded.then(async () => engine.addTool(await whileOpen(() => customTool(given))));
      toolsAdded = adding.catch(() => {});
      return adding.catch((error) => Promise.reject(publicError(error, config)));
    },
    onEvent: (listener) => whileOpen(() => feed.add(listener)),
    run: (work) =>
      seeThrough(async () => {
        const given = strictly(order.extend(anyDir), work);
        const { start, warnings } = await submitOrder(engine, given, runOptionsOf(config, given));
        const id = await store.transact((tx) => start(tx).then(({ id }) => tell(tx, id, warnings).then(() => id)));
        const reached = await planAndDrive(engine, id);
        if ("error" in reached) throw withCode(reached.error, "unplanned");
        return reached;
      }),
    resume: (name, flags = {}) =>
      seeThrough(async () => {
        const options = runOptionsOf(config, strictly(runFields.extend(anyDir), flags));
        const project = await findProject(engine, String(name));
        sender.isNeeded = true;
        if (!isUnfinished(project)) return snapshotOf(engine, project.id);
        const warnings = await checkResume(engine, project.id, options);
        await store.transact((tx) =>
          tell(tx, project.id, warnings).then(() => resumeProject(engine, tx, project.id, options)),
        );
        return drive(engine, project.id);
      }),
    decide: (name, given) =>
      seeThrough(async () => {
        const { id } = await findProject(engine, String(name));
        await store.transact(await stepIn(engine, id, strictly(decision, given)));
        return drive(engine, id);
      }),
    cancel: (name) =>
      seeThrough(async () => {
        const project = await findProject(engine, String(name));
        await store.transact((tx) => cancelProject(engine, tx, project));
        return (isUnfinished(project) ? drive : snapshotOf)(engine, project.id);
      }),
    close() {
      closing.abort(new Paused());
      closed ??= Promise.all([worker.halt(), sending])
        .then(() => feed.close())
        .finally(engine.close);
      return closed;
    },
  };
}

export async function openLibrary({ home, env = process.env }: HomeOptions): Promise<Home> {
  return loadConfig({ ...env, ...(home && { MUSTER_HOME: home }) })
    .then(openEngine)
    .then(homeOf, (error) => Promise.reject(publicError(error)));
}
