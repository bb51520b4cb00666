import type { ComponentProps, KeyboardEvent, ReactNode } from "react";
import { fieldsOf } from "../data/mutation.ts";

export function Form({ onSend, ...rest }: { onSend(fields: Record<string, string>): void } & ComponentProps<"form">) {
  return (
    <form
      {...rest}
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
