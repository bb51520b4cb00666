// A question of the planner or of a task, with its options as buttons and a box for other words.
import "./question.css";
import { useId } from "react";
import { url } from "../data/api.ts";
import { useDraft } from "../data/draft.ts";
import { useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import { Form, sendOnEnter } from "./form.tsx";
import { ErrorMessage } from "./states.tsx";

interface Props {
  /** A project's name, or a request's id. */
  project: string;
  /** Without it, the planner asks. */
  taskId?: string | undefined;
  /** A task's `waitingOn`, or a request. Nothing is drawn if it holds no question. */
  asked: { question?: string | undefined; options?: string[] | undefined; questionId?: string | undefined };
}

function OpenQuestion({ project, taskId, asked: { question, options = [], questionId } }: Props) {
  const words = useT().questionCard;
  const id = useId();
  const [typed, setTyped] = useDraft(`answer ${project} ${questionId}`, "");
  const { mutate, isPending, error } = useApiMutation(() => setTyped());
  const answer = (text: string) =>
    mutate({ path: url`/v1/projects/${project}/answer`, body: { text, taskId, questionId } });
  const hasWords = typed.trim() !== "";
  const label = options.length > 0 ? words.otherAnswer : words.yourAnswer;
  return (
    <Form className="question" aria-labelledby={id} isReadOnly={isPending} onSend={() => answer(typed)}>
      <div id={id}>
        <p className="muted">{taskId ? words.taskAsks(taskId) : words.plannerAsks}</p>
        <p className="strong lines">{question}</p>
      </div>
      <div className="buttons options">
        {[...new Set(options)].map((option) => (
          <button key={option} type="button" disabled={isPending || hasWords} onClick={() => answer(option)}>
            {option}
          </button>
        ))}
      </div>
      <div className="own-words">
        <textarea
          aria-label={label}
          placeholder={label}
          rows={1}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={sendOnEnter}
        />
        <button type="submit" className="primary" disabled={isPending || !hasWords}>
          {words.send}
        </button>
      </div>
      <ErrorMessage text={error?.message} />
    </Form>
  );
}

/** Keyed, so that the next question inherits neither an error nor the focus. */
export const Question = (props: Props) =>
  props.asked.questionId ? <OpenQuestion key={props.asked.questionId} {...props} /> : null;
