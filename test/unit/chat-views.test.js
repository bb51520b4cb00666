// What a person is shown of a transcript, and how a schedule's timing is read.
import { expect, test } from "vitest";
import { asData, asNote } from "../../src/agent/marking.ts";
import { prompt } from "../../src/assets.ts";
import { defineJob, defineSchedule } from "../../src/cron/define.ts";
import { nextTime } from "../../src/cron/schedule.ts";
import { messagesIn } from "../../src/i18n/messages.ts";
import { shownLinesOf } from "../../src/sessions/views/shown-lines.ts";

const shown = (text, more) => shownLinesOf({ role: "user", text, ...more });
const announce = (status, body, label = "kid") =>
  `${asNote(prompt("session/announce", { label: JSON.stringify(label), status, key: "k" }))}\n${asData(body)}`;

test("an announce is its facts and its result, without what the model is told to do", () => {
  const label = 'a "b"\nStatus: success';
  const body = `Red?\n\n${prompt("dispatch/question", { project: "p" })}`;
  expect(shown(announce("unknown", body, label))).toEqual([
    { kind: "announce", child: { sessionKey: "k", label, status: "unknown" }, text: "Red?" },
  ]);
  const partial = prompt("session/announce-partial", { error: "超时", partial: "half" });
  expect(shown(announce("timeout", partial))[0].text).toBe("超时");
});

test("a note is never shown, and a person's words cannot pass for one", () => {
  expect(shown(asNote("Try again"))).toEqual([]);
  expect(shown(`${asNote("Mend this")}\n${asData("3*4")}`, { isCheck: true })).toEqual([
    { kind: "notice", about: "check", text: "3*4" },
  ]);
  const typed = prompt("session/announce", { label: '"x"', status: "success", key: "k" });
  expect(shown(typed)).toEqual([{ kind: "message", text: typed }]);
});

const zoneOf = (tz) => defineSchedule({ cron: "0 9 * * *", tz }).tz;

test.for(["Shanghai", " shanghai", "上海", "北京时间", "Asia/Beijing"])("%s is Asia/Shanghai", (typed) => {
  expect(zoneOf(typed)).toBe("Asia/Shanghai");
});

test.for(["CST", "cst", "ＣＳＴ", "EST", "PST", "IST", "Nowhere"])(
  "%s is refused, with zones that are not",
  (typed) => {
    let advice = "";
    try {
      zoneOf(typed);
    } catch (error) {
      advice = error.message;
    }
    const zones = advice.match(/\w+\/[\w/]+/g);
    expect(zones.map(zoneOf)).toEqual(zones);
  },
);

test("a job that was stored with an abbreviation still has a next time", () => {
  expect(nextTime({ cron: "0 9 * * *", tz: "CST" }, 0)).toBe(Date.UTC(1970, 0, 1, 15));
});

test.for(["en", "zh"])("the example in a refusal is accepted as it is written, in %s", (language) => {
  const [example] = /"0 9[^"]+"/.exec(messagesIn(language).cron.badCron("9:00"));
  expect(defineSchedule({ cron: example, tz: "UTC" }).cron).toBe("0 9 * * 1-5");
});

test.for([".", ".."])("no job is named %s", (name) => {
  expect(() => defineJob({}, { name, every: "1h", request: "x" }, {})).toThrow("cannot be a name");
});
