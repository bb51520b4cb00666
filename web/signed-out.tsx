import { useT } from "./data/preferences.ts";

/** For a browser that has the cookie and no key, as when it signed in on another port. */
export function SignedOut() {
  const { gateway, ui } = useT();
  return (
    <main lang={ui.locale}>
      <div className="empty">
        <h1>Muster</h1>
        <p>{gateway.signedOut}</p>
        <pre>muster dashboard</pre>
      </div>
    </main>
  );
}
