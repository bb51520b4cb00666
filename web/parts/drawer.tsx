import { type ReactNode, useEffect, useRef } from "react";
import { useT } from "../data/preferences.ts";
import { navigate } from "../data/router.tsx";
import { Icon } from "./icon.tsx";

/** Shows the item that a URL parameter names. It takes the focus, and restores it on close. */
export function Drawer({ title, param, children }: { title: string; param: string; children: ReactNode }) {
  const { ui } = useT();
  const drawer = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    const onKey = ({ key, isComposing }: KeyboardEvent) =>
      key === "Escape" && !isComposing && !document.querySelector("dialog[open]") && navigate({ [param]: undefined });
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
        <button
          type="button"
          className="quiet square"
          aria-label={ui.close}
          onClick={() => navigate({ [param]: undefined })}
        >
          <Icon name="close" />
        </button>
      </header>
      <div className="scrolls">{children}</div>
    </aside>
  );
}
