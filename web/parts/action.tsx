// A button that changes something, at once or after a question.
import { type ReactNode, useId, useRef } from "react";
import { type Change, useChange } from "../data/change.ts";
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
}

/** The dialog keeps what was typed until it has been accepted. */
export function AskingAction({ label, look, onDone, question, text, children, bodyOf, confirm, ...change }: Asking) {
  const { ui } = useT();
  const [dialog, id] = [useRef<HTMLDialogElement>(null), useId()];
  const { mutate, isPending, error, reset } = useChange(() => {
    dialog.current?.querySelector("form")?.reset();
    dialog.current?.close();
    onDone?.();
  });
  return (
    <>
      <button type="button" className={look} onClick={() => dialog.current?.showModal()}>
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={id} onClose={reset}>
        <Form onSend={(fields) => mutate({ ...change, body: { ...change.body, ...(bodyOf?.(fields) ?? fields) } })}>
          <h2 id={id}>{question}</h2>
          {text && <textarea name={text.name} aria-labelledby={id} required={!text.isOptional} rows={4} />}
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
