// This machine's time zone. The system takes a `TZ` that it does not know for UTC, and Muster does not.
import fs from "node:fs";
import { timeText } from "../i18n/figures.ts";
import { UserError } from "../i18n/messages.ts";
import { orUndefined } from "./or-undefined.ts";

/** Such as `CST-8`. `UTC+8` is left out: POSIX puts it eight hours behind UTC, and people mean the opposite. */
const POSIX_ZONE = /^(?!(?:UTC|GMT)[+-]?[1-9])[A-Z]{3,5}([+-]?\d\d?)$/;

/** `Intl` takes CST for Chicago, where a user may mean China. */
const AMBIGUOUS_ZONE = /^[ABCIS]ST$/i;

function isTimeZone(name: string): boolean {
  try {
    return !AMBIGUOUS_ZONE.test(name) && Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}

function zoneNamedBy(tz: string): string | undefined {
  const [, hoursBehind] = POSIX_ZONE.exec(tz) ?? [];
  if (hoursBehind) return `Etc/GMT${Number(hoursBehind) < 0 ? "" : "+"}${Number(hoursBehind)}`;
  if (tz === "/etc/localtime" && !fs.existsSync(tz)) return "UTC";
  return tz.startsWith("/") ? fs.realpathSync(tz).split(/\/zoneinfo[^/]*\//)[1] : tz || "UTC";
}

/** Its IANA name. Refuses a zone that cannot be understood. */
export function localZone(tz = process.env.TZ): string {
  const named = tz === undefined ? undefined : (orUndefined(() => zoneNamedBy(tz.replace(/^:/, ""))) ?? tz);
  if (named === undefined || isTimeZone(named)) {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: named }).resolvedOptions();
    if (timeZone && timeZone !== "Etc/Unknown") return timeZone;
  }
  throw new UserError((t) => t.agentInputs.unknownZone(tz));
}

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** For a model. Without `TZ` it avoids `Intl`, whose first call takes longer than a whole task. */
export function today(now: number, tz = process.env.TZ): { date: string; zone: string } {
  const named = tz === undefined ? undefined : localZone(tz);
  const local = named ? new Date(now).toLocaleString("sv", { timeZone: named }) : timeText(now);
  const asUtc = new Date(`${local.replace(" ", "T")}Z`);
  const minutes = Math.round((asUtc.getTime() - now) / 60_000);
  const offset = `UTC${minutes < 0 ? "-" : "+"}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}`;
  return {
    date: `${WEEKDAYS[asUtc.getUTCDay()]}, ${local.slice(0, 10)}`,
    zone: named?.includes("/") && !named.startsWith("Etc/") ? `${named}, ${offset}` : offset,
  };
}
