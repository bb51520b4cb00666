// A button that changes something, at once or after a question.
import { type ReactNode, useId, useRef, useState } from "react";
import { type Change, useChange } from "../data/change.ts";
import { useDraft } from "../data/draft.ts";
import { useT } from "../data/preferences.ts";
import { Form } from "./form.tsx";
import { Problem } from "./states.tsx";

interface Props extends Change {
  label: string;
  look?: "primary" | "danger" | "quiet" | undefined;
  onDone?: (() => void) | undefined;
}

export function Action({ label, look, onDone, ...change }: Props) {
  const { mutate, isPending, error } = useChange(onDone);
  return (
    <>
      <button type="button" className={look} disabled={isPending} onClick={() => mutate(change)}>
        {label}
      </button>
      <Problem text={error?.message} />
    </>
  );
}

interface Asking extends Props {
  question: string;
  /** Asks for one text, to be sent under this name. */
  text?: { name: string; isOptional?: boolean };
  /** Other fields. */
  children?: ReactNode;
  bodyOf?(fields: Record<string, string>): object;
  confirm?: string;
  /** Takes the button away. A dialog that is open stays, with what was typed in it. */
  isPast?: boolean;
}

/** The dialog keeps what was typed until it has been accepted. */
export function AskingAction(props: Asking) {
  const { label, look, onDone, question, text, children, bodyOf, confirm, isPast, ...change } = props;
  const { ui } = useT();
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const [isOpen, setOpen] = useState(false);
  const [typed, setTyped] = useDraft(JSON.stringify(change), "");
  const { mutate, isPending, error, reset } = useChange(() => {
    setTyped();
    dialog.current?.querySelector("form")?.reset();
    dialog.current?.close();
    onDone?.();
  });
  function open() {
    dialog.current?.showModal();
    setOpen(true);
  }
  function forget() {
    setOpen(false);
    reset();
  }
  if (isPast && !isOpen) return null;
  return (
    <>
      <button type="button" className={look} onClick={open}>
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={id} onClose={forget}>
        <Form onSend={(fields) => mutate({ ...change, body: { ...change.body, ...(bodyOf?.(fields) ?? fields) } })}>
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
          <Problem text={error?.message} />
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
