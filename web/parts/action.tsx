// A button that sends a mutation, at once or after a confirmation dialog.
import { type ReactNode, useId, useRef, useState } from "react";
import { useDraft } from "../data/draft.ts";
import { type ApiMutation, useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import { Form } from "./form.tsx";
import { ErrorMessage } from "./states.tsx";

interface Props extends ApiMutation {
  label: string;
  look?: "primary" | "danger" | "quiet" | undefined;
  onDone?: (() => void) | undefined;
}

export function Action({ label, look, onDone, ...change }: Props) {
  const { mutate, isPending, error } = useApiMutation(onDone);
  return (
    <>
      <button type="button" className={look} disabled={isPending} onClick={() => mutate(change)}>
        {label}
      </button>
      <ErrorMessage text={error?.message} />
    </>
  );
}

interface DialogProps extends Props {
  question: string;
  /** A text field, sent under this name. */
  text?: { name: string; isOptional?: boolean };
  /** Other fields. */
  children?: ReactNode;
  bodyOf?(fields: Record<string, string>): object;
  confirm?: string;
  /** Hides the button. An open dialog stays, with its input. */
  isHidden?: boolean;
}

/** The dialog keeps what was typed until it has been accepted. */
export function DialogAction(props: DialogProps) {
  const { label, look, onDone, question, text, children, bodyOf, confirm, isHidden, ...change } = props;
  const { ui } = useT();
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const [isOpen, setOpen] = useState(false);
  const [typed, setTyped] = useDraft(JSON.stringify(change), "");
  const { mutate, isPending, error, reset } = useApiMutation(() => {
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
  if (isHidden && !isOpen) return null;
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
          <ErrorMessage text={error?.message} />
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
