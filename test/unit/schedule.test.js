import { expect, test } from "vitest";
import { dailySummary } from "../../src/config/operations-schema.ts";
import { nextTime, scheduleOf } from "../../src/cron/schedule.ts";
import { summaryJobOf } from "../../src/cron/summary.ts";

test("a daily job fires once on the day that an hour is skipped, and once on the day that one is repeated", () => {
  function timesOf(cron, from) {
    const schedule = scheduleOf({ cron, tz: "America/New_York" }, Date.parse(from));
    const times = [Date.parse(from)];
    while (times.length < 4) times.push(nextTime(schedule, times.at(-1)));
    return times.slice(1).map((time) => new Date(time).toISOString().slice(5, 16));
  }
  expect(timesOf("0 9 * * *", "2030-03-09T00:00Z")).toEqual(["03-09T14:00", "03-10T13:00", "03-11T13:00"]);
  expect(timesOf("30 2 * * *", "2030-03-09T00:00Z")).toEqual(["03-09T07:30", "03-10T07:00", "03-11T06:30"]);
  expect(timesOf("30 1 * * *", "2030-11-02T00:00Z")).toEqual(["11-02T05:30", "11-03T05:30", "11-04T06:30"]);
  // A run that ends, or a gateway that starts, within the repeated hour.
  for (const now of ["05:45", "06:00", "06:15", "06:45"])
    expect(timesOf("30 1 * * *", `2030-11-03T${now}Z`)[0], now).toBe("11-04T06:30");
  for (const now of ["05:50", "06:05", "06:50"])
    expect(timesOf("*/15 * * * *", `2030-11-03T${now}Z`)[0] > `11-03T${now}`, now).toBe(true);
});

test.for([
  [{ at: "20m" }, { at: Date.parse("2030-01-01T00:20Z") }],
  [{ at: "９：００" }, { at: Date.parse("2030-01-01T01:00Z") }],
  [{ at: "2030/1/2 9:00" }, { at: Date.parse("2030-01-02T01:00Z") }],
  [{ at: "2030-01-02T09:00:00Z" }, { at: Date.parse("2030-01-02T09:00Z") }],
  [{ every: "1H" }, { everyMs: 3_600_000 }],
  [{ cron: " 0  9 ＊ * MON " }, { cron: "0 9 * * MON", tz: "Asia/Shanghai" }],
])("%j is read as people mean it", ([typed, schedule]) => {
  expect(scheduleOf({ ...typed, tz: "Asia/Shanghai" }, Date.parse("2030-01-01T00:00Z"))).toEqual(schedule);
});

test("the daily summary reads its zone as any job does, and one that is off may keep an ambiguous one", () => {
  const zoneOf = (given) => summaryJobOf({ team: { dailySummary: dailySummary.parse(given) } })?.schedule.tz;
  expect(() => zoneOf({ timezone: "EST" })).toThrow(/^team.dailySummary.timezone: .*America\/New_York/);
  expect(() => zoneOf({ timezone: "cst" })).toThrow("Asia/Shanghai, America/Chicago");
  expect(zoneOf({ timezone: "CST", enabled: false })).toBeUndefined();
  expect(["上海", "UTC", "EST5EDT"].map((timezone) => zoneOf({ timezone }))).toEqual([
    "Asia/Shanghai",
    "UTC",
    "EST5EDT",
  ]);
  expect(dailySummary.safeParse({ timezone: "Mars/Base" }).success).toBe(false);
});
