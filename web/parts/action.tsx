// A button that sends a mutation, at once or after a confirmation dialog.
import { type ReactNode, useId, useRef, useState } from "react";
import { useDraft } from "../data/draft.ts";
import { type ApiMutation, useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import { isRepeat } from "../data/stray-input.ts";
import { Form } from "./form.tsx";
import { ErrorMessage } from "./states.tsx";

interface Props extends ApiMutation {
  label: string;
  look?: "primary" | "danger" | "quiet" | undefined;
  onDone?: (() => void) | undefined;
  /** The revision of what the person is deciding on. A dialog sends the one that it was opened on. */
  seen?: string | undefined;
}

export function Action({ label, look, onDone, seen, ...change }: Props) {
  const { mutate, isPending, error } = useApiMutation(onDone);
  const send = () => mutate({ ...change, body: { ...change.body, seen } });
  return (
    <>
      <button
        type="button"
        className={look}
        disabled={isPending}
        onClick={({ nativeEvent }) => isRepeat(nativeEvent) || send()}
      >
        {label}
      </button>
      <ErrorMessage text={error?.message} />
    </>
  );
}

interface DialogProps<Answer> extends Omit<Props, "onDone"> {
  onDone?: ((answer: Answer) => void) | undefined;
  question: string;
  /** A text field, sent under this name. */
  text?: { name: string; isOptional?: boolean };
  /** Other fields. */
  children?: ReactNode;
  bodyOf?(fields: Record<string, string>): object;
  /** Returns why these fields cannot be sent, if they cannot. */
  problemWith?(fields: Record<string, string>): string | undefined;
  confirm?: string;
  /** Hides the button. An open dialog stays, with its input. */
  isHidden?: boolean;
}

/** The dialog keeps what was typed until it has been accepted. */
export function DialogAction<Answer>(props: DialogProps<Answer>) {
  const { label, look, onDone, question, text, children, bodyOf, problemWith, confirm, isHidden, seen, ...change } =
    props;
  const { ui } = useT();
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const [isOpen, setOpen] = useState(false);
  const [seenOnOpen, setSeenOnOpen] = useState(seen);
  const [problem, setProblem] = useState<string>();
  const [typed, setTyped] = useDraft(JSON.stringify(change), "");
  const { mutate, isPending, error, reset } = useApiMutation((answer: Answer) => {
    setTyped();
    dialog.current?.querySelector("form")?.reset();
    dialog.current?.close();
    onDone?.(answer);
  });
  function open() {
    dialog.current?.showModal();
    setOpen(true);
    setSeenOnOpen(seen);
  }
  function forget() {
    setOpen(false);
    setProblem(undefined);
    if (!isPending) reset();
  }
  function send(fields: Record<string, string>) {
    const found = problemWith?.(fields);
    setProblem(found);
    if (!found) mutate({ ...change, body: { ...change.body, ...(bodyOf?.(fields) ?? fields), seen: seenOnOpen } });
  }
  if (isHidden && !isOpen) return null;
  return (
    <>
      <button type="button" className={look} onClick={open}>
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={id} onClose={forget}>
        <Form onSend={send} isReadOnly={isPending} onInput={() => setProblem(undefined)}>
          <h2 id={id}>{question}</h2>
          {text && (
            <textarea
              name={text.name}
              aria-labelledby={id}
              required={!text.isOptional}
              rows={4}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
            />
          )}
          {children}
          <ErrorMessage text={problem ?? error?.message} />
          <div className="buttons end">
            <button type="button" onClick={() => dialog.current?.close()}>
              {ui.back}
            </button>
            <button type="submit" className={look === "danger" ? look : "primary"} disabled={isPending}>
              {confirm ?? label}
            </button>
          </div>
        </Form>
      </dialog>
    </>
  );
}
