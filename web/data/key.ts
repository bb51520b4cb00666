// The dashboard's key, which the API asks for besides the cookie. Other ports of this host get the cookie too, but
// cannot read this origin's storage.
import { navigate } from "./router.tsx";

const STORED_AS = "key";

/** The page that answers a sign-in link carries the key. This stores it, and takes the spent link out of the address. */
export function adoptKey(): void {
  const meta = document.querySelector<HTMLMetaElement>('meta[name="dashboard-key"]');
  if (!meta) return;
  localStorage.setItem(STORED_AS, meta.content);
  meta.remove();
  navigate(location.pathname, { replace: true });
}

/** Read for each request, so that signing in again in one tab also serves the others. */
export const storedKey = (): string => localStorage.getItem(STORED_AS) ?? "";
