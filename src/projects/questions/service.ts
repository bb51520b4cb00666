// The questions that wait for a person, and their answers.
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import { UserError } from "../../i18n/messages.ts";
import { recordDowntime, recordPause } from "../../runtime/pauses.ts";
import { type Run, requeueRun } from "../../sessions/store/runs.ts";
import { readScope } from "../../sessions/store/scopes.ts";
import { appendEntries } from "../../sessions/store/transcripts.ts";
import type { Change, Db, Tx } from "../../store/store.ts";
import { latestRunOf } from "../attempts/start.ts";
import { startProxyRun } from "../chat/chat-link.ts";
import type { Question } from "../dialogue.ts";
import { findTask } from "../find-task.ts";
import type { ProjectRef } from "../lifecycle.ts";
import { plannerRunOf } from "../planner/start.ts";
import { changePhase, openFollowUpOf, projectWithId, requestWithId, saveRequest } from "../store.ts";
import { meantAnswer } from "./options.ts";

const MAX_ANSWER_CHARS = 20_000;

export interface OpenQuestion extends Question {
  /** The project of the task that asks, or the request whose planner does. */
  of: ProjectRef;
  taskId: string | undefined;
}

export interface Reply {
  text: string;
  /** Either says which question is meant, if several are open. */
  taskId?: string | undefined;
  questionId?: string | undefined;
}

/** The answer is the result of the call that asked. */
async function storeAnswer(tx: Tx, run: Run | undefined, answer: string): Promise<void> {
  if (run?.wait?.for !== "answer") throw new Error("The question has no run that waits for its answer");
  const text = prompt("note/answer", { answer });
  await appendEntries(tx, run, [{ role: "tool", callId: run.wait.callId, text, isError: false, isFromPerson: true }]);
}

export class Questions {
  constructor(
    private readonly deps: Deps<"config" | "store" | "lease" | "projectStore" | "scheduler" | "preflight" | "projects">,
  ) {}

  /** The open questions of a request, or of a project's tasks and of the planner of its follow-up. Oldest first. */
  open(id: string): Promise<OpenQuestion[]> {
    return this.deps.store.read((db) => this.openIn(db, id));
  }

  /** The change returns whether this process has the lease of `question.of`, and so has to wait for the work. */
  async prepareAnswer(id: string, reply: Reply): Promise<{ question: OpenQuestion; change: Change<boolean> }> {
    const { config, store, preflight } = this.deps;
    const typed = config().secrets.mask(reply.text.trim());
    if (typed === "") throw new UserError((t) => t.cli.blankValue);
    if (typed.length > MAX_ANSWER_CHARS) throw new UserError((t) => t.questions.tooLong(MAX_ANSWER_CHARS));
    const question = await this.find(id, reply);
    const header = await projectWithId(store.db, question.of.id);
    if (header && !(await store.owners.isAlive((await readScope(store.db, header.id)).owner)))
      await preflight.resume(header);
    const text = meantAnswer(question, typed);
    const change = async (tx: Tx) => {
      const { of, taskId } = question;
      if (!(await this.openIn(tx.db, of.id)).some((other) => other.id === question.id))
        throw new UserError((t) => t.questions.isClosed, "untimely");
      return taskId === undefined
        ? this.answerPlanner(tx, question, text)
        : this.answerTask(tx, { ...question, taskId }, text);
    };
    return { question, change };
  }

  private async openIn(db: Db, id: string): Promise<OpenQuestion[]> {
    const header = await projectWithId(db, id);
    if (!header) return [];
    const of = { id, name: header.name };
    const { request, phase } = header;
    if (request) return phase === "asking" && request.question ? [{ ...request.question, of, taskId: undefined }] : [];
    const followUp = await openFollowUpOf(db, id);
    const { graph } = await this.deps.projectStore.load(db, id);
    const ofTasks = (graph.count("asking") > 0 ? graph.listed : []).flatMap(({ task, state }) =>
      state.question ? [{ ...state.question, of, taskId: task.id }] : [],
    );
    return [...ofTasks, ...(followUp ? await this.openIn(db, followUp.id) : [])].sort((a, b) => a.askedAt - b.askedAt);
  }

  private async find(id: string, { taskId: typedId, questionId }: Reply): Promise<OpenQuestion> {
    const { store, projectStore } = this.deps;
    const open = await this.open(id);
    if (open.length === 0) throw new UserError((t) => t.questions[questionId ? "isClosed" : "none"], "untimely");
    const ofRequest = open.find(({ of, taskId }) => taskId === undefined && of.name === typedId);
    if (ofRequest) return ofRequest;
    const hasTasks = !(await projectWithId(store.db, id))?.request;
    const taskId =
      typedId && hasTasks ? findTask((await projectStore.loadCopy(store, id)).graph, typedId).task.id : undefined;
    const [only, ...others] = open.filter(
      (one) => one.id === (questionId ?? one.id) && one.taskId === (taskId ?? one.taskId),
    );
    if (only && others.length === 0) return only;
    const asking = open.map((one) => one.taskId ?? one.of.name);
    throw new UserError((t) => (questionId ? t.questions.isClosed : t.questions.which(asking)), "untimely");
  }

  private async answerPlanner(tx: Tx, { of: { id }, text: question }: OpenQuestion, text: string): Promise<boolean> {
    const { config, lease } = this.deps;
    const { request } = await requestWithId(tx.db, id);
    const run = await plannerRunOf(tx.db, id);
    await storeAnswer(tx, run, text);
    await requeueRun(tx, run);
    await changePhase(tx, id, "answer");
    await saveRequest(tx, id, {
      ...request,
      question: undefined,
      answers: [...(request.answers ?? []), { question, text }],
    });
    await startProxyRun(config(), tx, id, request.text);
    return lease.acquire(tx, id);
  }

  /** The run goes on once the scheduler has a slot for it. */
  private async answerTask(tx: Tx, asked: OpenQuestion & { taskId: string }, text: string): Promise<boolean> {
    const { of, taskId, text: question } = asked;
    const project = await this.deps.projectStore.loadToChange(tx, of.id);
    await recordDowntime(tx, this.deps.store.owners, of.id);
    await storeAnswer(tx, await latestRunOf(tx.db, project, project.graph.node(taskId)), text);
    await recordPause(tx, of.id, { from: asked.askedAt, taskId });
    project.dialogue = { ...project.dialogue, answers: [...project.dialogue.answers, { taskId, question, text }] };
    return this.deps.projects.apply(tx, of.id, { type: "answered", taskId });
  }
}
