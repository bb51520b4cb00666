// A model that thinks in silence has not stalled. Time is faked, so that minutes pass at once.
import { afterAll, expect, test, vi } from "vitest";
import { messagesIn } from "../../src/i18n/messages.ts";

// Unit tests share their modules, and awake-time.ts keeps a timer, so this file needs a copy on the fake clock.
vi.useFakeTimers().resetModules();
afterAll(() => void vi.useRealTimers().resetModules());
const { StallWatch } = await import("../../src/models/wire/stall.ts");

const MINUTE = 60_000;

/** Plays up to an hour in which `everyHalfMinute` happens. Gives when the call was ended, and why. */
function watched(endpoint, start, everyHalfMinute = () => {}) {
  let minutes = 0;
  const watch = new StallWatch({ silenceMs: 2 * MINUTE, ...endpoint }, () => {});
  start(watch);
  while (!watch.failure && minutes < 60) {
    vi.advanceTimersByTime(MINUTE / 2);
    minutes += 0.5;
    everyHalfMinute(watch);
  }
  watch.clear();
  return [minutes, watch.failure?.kind, watch.failure?.text(messagesIn("en"))];
}

const [nothing, thinking, writing] = [() => {}, (watch) => watch.onOutput(true), (watch) => watch.onOutput(false)];
const ping = (watch) => watch.onBytes();
const SILENT = [2, "transient", expect.stringContaining("no word for 120 s")];
const THINKING = [30, "rejected", expect.stringContaining("still thinking after 1800 s")];

test.each([
  ["pings count while Claude thinks, for half an hour", { dialect: "anthropic" }, thinking, ping, THINKING],
  ["thinking with no pings is a stall", { dialect: "anthropic" }, thinking, nothing, SILENT],
  ["pings do not count while it writes", { dialect: "anthropic" }, writing, ping, SILENT],
  ["pings do not count before an answer", { dialect: "deepseek", levels: ["high"] }, nothing, ping, SILENT],
  [
    "OpenAI may think with no pings, but the line may be dead",
    { dialect: "openai" },
    thinking,
    nothing,
    THINKING.with(1, "transient"),
  ],
  [
    "OpenRouter's comments count for a model that thinks",
    { dialect: "openrouter", levels: ["high"] },
    nothing,
    ping,
    THINKING,
  ],
  ["but not for one that does not", { dialect: "openrouter", levels: [] }, nothing, ping, SILENT],
  ["thinking that shows has no limit", { dialect: "anthropic" }, thinking, thinking, [60, undefined, undefined]],
])("%s", (_, endpoint, start, everyHalfMinute, wanted) => {
  expect(watched(endpoint, start, everyHalfMinute)).toEqual(wanted);
});
