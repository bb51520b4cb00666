// Each view has a URL: the path names the page, and the query what is open in it.
import type { ComponentProps, MouseEvent } from "react";
import { signal } from "./signal.ts";

const here = () => new URL(location.href);
const address = signal(here());
addEventListener("popstate", () => address.set(here()));

const useLocation = address.useValue;

/** The path's segments. One that cannot be decoded is used as it is. */
export function usePath(): string[] {
  const parts = useLocation().pathname.split("/").slice(1);
  try {
    return parts.map(decodeURIComponent);
  } catch {
    return parts;
  }
}

export const useParam = (name: string): string | undefined => useLocation().searchParams.get(name) ?? undefined;

/** A path, or changes to the query of the page that is open. */
export type Destination = string | Record<string, string | undefined>;

function hrefOf(to: Destination): string {
  if (typeof to === "string") return to;
  const { pathname, searchParams } = here();
  for (const [name, value] of Object.entries(to)) {
    if (value === undefined) searchParams.delete(name);
    else searchParams.set(name, value);
  }
  return searchParams.size > 0 ? `${pathname}?${searchParams}` : pathname;
}

export function navigate(to: Destination, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", hrefOf(to));
  if (typeof to === "string") scrollTo(0, 0);
  address.set(here());
}

export function Link({ to, ...rest }: { to: Destination } & ComponentProps<"a">) {
  function follow(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a href={hrefOf(to)} onClick={follow} {...rest} />;
}
