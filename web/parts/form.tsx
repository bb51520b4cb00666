import { type ComponentProps, type KeyboardEvent, type ReactNode, useLayoutEffect, useRef } from "react";
import { fieldsOf } from "../data/mutation.ts";

interface Props extends ComponentProps<"form"> {
  onSend(fields: Record<string, string>): void;
  /** Set during a send by a form that goes away on success, and so could not keep what is typed meanwhile. */
  isReadOnly?: boolean;
}

export function Form({ onSend, isReadOnly = false, ...rest }: Props) {
  const form = useRef<HTMLFormElement>(null);
  // A disabled fieldset would drop the focus, which the person needs again if the send is refused.
  useLayoutEffect(() => {
    for (const field of form.current?.querySelectorAll<HTMLInputElement>("input, textarea") ?? [])
      field.readOnly = isReadOnly;
  });
  return (
    <form
      {...rest}
      ref={form}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onSend(fieldsOf(event.currentTarget));
      }}
    />
  );
}

export const Field = ({ label, children }: { label: string; children: ReactNode }) => (
  // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
  <label className="field">
    <span>{label}</span>
    {children}
  </label>
);

/** Enter sends, and Shift-Enter starts a line. An input method's Enter only picks a word: Safari marks it by 229 alone. */
export function sendOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  event.currentTarget.form?.querySelector<HTMLButtonElement>("[type=submit]")?.click();
}
