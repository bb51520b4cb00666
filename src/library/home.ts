// The library as a front: the same engine as the command's, with no terminal and no signal handlers.

import { once } from "node:events";
import * as z from "zod";
import { CommandSender } from "../channels/outbound/command-sender.ts";
import { type Config, loadConfig } from "../config/config.ts";
import { type Engine, openEngine } from "../engine.ts";
import { type LocalizedText, localizeAll, messagesIn, UserError } from "../i18n/messages.ts";
import type { Home, HomeOptions, Project } from "../index.ts";
import { parseStrict } from "../input/parse.ts";
import { shownQuestion } from "../projects/dialogue.ts";
import type { Submission } from "../projects/launch.ts";
import { isUnfinished } from "../projects/lifecycle.ts";
import { runOptionsOf } from "../projects/options.ts";
import { followUp, order, reply, runFields, words } from "../projects/orders.ts";
import { saveOrder } from "../projects/templates/service.ts";
import type { Snapshot } from "../projects/views/project-file.ts";
import type { RequestView } from "../projects/views/request.ts";
import { Paused } from "../shutdown.ts";
import { recordNotice } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import { customTool } from "./custom-tool.ts";
import { Feed } from "./feed.ts";

/** A relative path starts from the program's own. */
const anyDir = { dir: words.optional(), allowRead: z.array(words).optional() };

const decision = z.discriminatedUnion("type", [
  z.object({ type: z.literal("approve"), taskId: words, note: z.string().optional() }),
  z.object({ type: z.literal("reject"), taskId: words, note: words }),
  z.object({ type: z.literal("provide"), taskId: words, result: words }),
  z.object({ type: z.literal("retry"), taskId: words }),
  z.object({ type: z.literal("skip"), taskId: words }),
]);

const revertOptions = z.object({ keepBoth: z.boolean().optional() });

const prOptions = z.object({ remote: words.optional(), base: words.optional() });

const withCode = (message: string, code: string) => Object.assign(new Error(message), { code });

function publicError(error: unknown, config?: Config): unknown {
  const t = messagesIn(config?.language);
  if (error instanceof Paused) return withCode(t.library.closed, "closed");
  if (error instanceof UserError) return withCode(config?.secrets.mask(error.text(t)) ?? error.message, error.kind);
  return error;
}

function publicProject(view: Snapshot | RequestView): Project {
  if (!("file" in view)) {
    const { name, status, request, usage, report } = view;
    if (status !== "cancelled" && status !== "waiting") throw withCode(report, "unplanned");
    const known = { project: name, dir: request.options.dir ?? "", tasks: [], usage, finalMessage: report };
    if (status === "cancelled" || !request.question) return { ...known, status: "cancelled" };
    return { ...known, status: "active", questions: [shownQuestion(request.question)] };
  }
  const { project, status, outcome, missing, dir, tasks, usage, finalMessage } = view.file;
  const shown = tasks.map(({ id, status, result, error }) => ({ id, status, result, error }));
  const asked = tasks.flatMap(({ id: taskId, waitingOn: { question, options = [], questionId = "" } = {} }) =>
    question ? [{ taskId, question, options, questionId }] : [],
  );
  const questions = asked.length > 0 ? asked : undefined;
  return { project, status, outcome, missing, dir, tasks: shown, questions, usage, finalMessage };
}

function homeOf(engine: Engine): Home {
  const { config, store, projects, projectViews: views } = engine;
  const t = messagesIn(config.language);
  const feed = new Feed(engine);
  const closing = new AbortController();
  const working = new Set<Promise<unknown>>();
  let toolsAdded: Promise<unknown> = Promise.resolve();
  const sender = new CommandSender(engine, { signal: new AbortController().signal, warn() {} });
  const sending = sender.during(() => once(closing.signal, "abort").then(() => Promise.allSettled(working)));
  let closed: Promise<void> | undefined;

  const rejectPublicly = (error: unknown) => Promise.reject(publicError(error, config));

  function whileOpen<Result>(work: () => Result): Result {
    try {
      closing.signal.throwIfAborted();
      return work();
    } catch (error) {
      throw publicError(error, config);
    }
  }

  async function untilAtRest(work: () => Promise<Snapshot | RequestView>): Promise<Project> {
    const done = whileOpen(async () => {
      await toolsAdded;
      return work().finally(() => feed.catchUp());
    });
    working.add(done);
    return done.then(publicProject, rejectPublicly).finally(() => working.delete(done));
  }

  function onProject<Result>(name: string, work: (id: string) => Promise<Result>): Promise<Result> {
    const done = (async () => work((await whileOpen(() => views.findPlanned(String(name)))).id))();
    working.add(done);
    return done.catch(rejectPublicly).finally(() => working.delete(done));
  }

  const revert =
    (verb: "undo" | "redo"): Home["undo"] =>
    (name, given = {}) =>
      onProject(name, (id) => engine.projectHistory.revert(id, verb, parseStrict(revertOptions, given)));

  /** A program has no terminal, so its warnings are events. */
  function recordWarnings(tx: Tx, id: string, warnings: LocalizedText[]): string {
    for (const text of localizeAll(warnings, t)) recordNotice(tx, id, text);
    return id;
  }

  const submit = async ({ change, warnings }: Submission) =>
    projects.wait(await store.transactSynced(async (tx) => recordWarnings(tx, (await change(tx)).id, warnings)));

  return {
    warnings: () => localizeAll(engine.warnings(), t),
    addTool(given) {
      const adding = toolsAdded.then(async () => engine.addTool(await whileOpen(() => customTool(given))));
      toolsAdded = adding.catch(() => {});
      return adding.catch(rejectPublicly);
    },
    onEvent: (listener) => whileOpen(() => feed.add(listener)),
    run: (work) =>
      untilAtRest(async () => {
        const given = parseStrict(order.extend({ ...anyDir, attach: z.array(words).optional() }), work);
        return submit(await projects.prepareOrder(given, runOptionsOf(config, given)));
      }),
    followUp: (name, work) =>
      untilAtRest(async () => {
        const given = parseStrict(followUp.extend({ ...anyDir, attach: z.array(words).optional() }), work);
        const project = await views.findPlanned(String(name));
        return submit(await projects.prepareFollowUp(project, given.request, runOptionsOf(config, given)));
      }),
    answer: (name, given) =>
      untilAtRest(async () => {
        const { id } = await views.find(String(name));
        const { question, change } = await engine.questions.prepareAnswer(id, parseStrict(reply, given));
        await store.transactSynced(change);
        return projects.wait(question.of.id);
      }),
    resume: (name, flags = {}) =>
      untilAtRest(async () => {
        const options = runOptionsOf(config, parseStrict(runFields.extend(anyDir), flags));
        const project = await views.findOpenWork(String(name));
        sender.isNeeded = true;
        if (!isUnfinished(project)) return views.get(project.id);
        const { change, warnings } = await projects.prepareResume(project, options);
        await store.transactSynced((tx) => {
          recordWarnings(tx, project.id, warnings);
          return change(tx);
        });
        return projects.wait(project.id);
      }),
    decide: (name, given) =>
      untilAtRest(async () => {
        const { id } = await views.findPlanned(String(name));
        await store.transactSynced(await projects.prepareDecision(id, parseStrict(decision, given)));
        return projects.wait(id);
      }),
    cancel: (name) =>
      untilAtRest(async () => {
        const project = await views.findOpenWork(String(name));
        await store.transactSynced((tx) => projects.cancel(tx, project.id));
        return isUnfinished(project) ? projects.wait(project.id) : views.get(project.id);
      }),
    diff: (name, { round } = {}) => onProject(name, (id) => engine.projectHistory.diff(id, round)),
    undo: revert("undo"),
    redo: revert("redo"),
    templates: async () => (await whileOpen(() => engine.templates.list()).catch(rejectPublicly)).templates,
    saveTemplate: (project, name, given) =>
      onProject(project, async () => {
        const { template, warnings } = await engine.templates.save(parseStrict(saveOrder, { ...given, project, name }));
        return { ...template, warnings: localizeAll(warnings, t) };
      }),
    pr: (name, given = {}) => onProject(name, (id) => engine.delivery.pullRequest(id, parseStrict(prOptions, given))),
    apply: (name) => onProject(name, (id) => engine.delivery.apply(id)),
    close() {
      closing.abort(new Paused());
      closed ??= Promise.all([engine.stop(), sending])
        .then(() => feed.close())
        .finally(engine.close);
      return closed;
    },
  };
}

export async function openLibrary({ home, env = process.env }: HomeOptions): Promise<Home> {
  return loadConfig({ ...env, ...(home && { MUSTER_HOME: home }) })
    .then((config) => openEngine(config))
    .then(homeOf, (error) => Promise.reject(publicError(error)));
}
