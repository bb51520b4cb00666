import { type ReactNode, useEffect, useRef } from "react";
import { go } from "../data/address.tsx";
import { useT } from "../data/preferences.ts";
import { Icon } from "./icon.tsx";

/** Shows what a parameter of the URL names. It takes the focus, and gives it back. */
export function Drawer({ title, param, children }: { title: string; param: string; children: ReactNode }) {
  const { ui } = useT();
  const drawer = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    const onKey = ({ key, isComposing }: KeyboardEvent) =>
      key === "Escape" && !isComposing && !document.querySelector("dialog[open]") && go({ [param]: undefined });
    drawer.current?.focus();
    addEventListener("keydown", onKey);
    return () => {
      removeEventListener("keydown", onKey);
      if (opener instanceof HTMLElement && document.activeElement === document.body)
        opener.focus({ preventScroll: true });
    };
  }, [param]);
  return (
    <aside ref={drawer} className="drawer" aria-label={title} tabIndex={-1}>
      <header>
        <h2>{title}</h2>
        <button type="button" className="quiet square" aria-label={ui.close} onClick={() => go({ [param]: undefined })}>
          <Icon name="close" />
        </button>
      </header>
      <div className="scrolls">{children}</div>
    </aside>
  );
}
