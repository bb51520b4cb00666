// A question as a person reads it.

import type { Messages } from "../../i18n/messages.ts";
import type { Message } from "../../outbox/outbox.ts";
import { slashCommand } from "../../sessions/commands/slash.ts";
import type { Question } from "../dialogue.ts";
import { optionLines } from "./options.ts";

/** Without a `taskId`, the planner asks. */
export const questionText = (
  question: Pick<Question, "text" | "options">,
  taskId: string | undefined,
  t: Messages,
): string =>
  [
    taskId === undefined ? t.questions.plannerAsks(question.text) : t.questions.taskAsks(taskId, question.text),
    ...optionLines(question).map((line) => `  ${line}`),
  ].join("\n");

export const slashAnswer = (...names: string[]): string => `${slashCommand("answer", names)} …`;

/** What lets a message on a channel be answered with a button or a reply. */
export const answerableIn = (projectId: string, { id, options }: Question): Pick<Message, "subject" | "options"> => ({
  subject: { projectId, questionId: id },
  options,
});
