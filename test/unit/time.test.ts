import { expect, test } from "vitest";
import { freeSpans } from "../../src/core/meetings.ts";
import { describeSpan, parseTime } from "../../src/core/time.ts";
import { nextAfter, timingOf } from "../../src/features/timers/timing.ts";

function runs(cron, zone, from, count) {
  let time = new Date(from);
  return Array.from({ length: count }, () => {
    time = nextAfter(cron, zone, time);
    return time.toISOString().slice(5, 16);
  });
}

test.each([
  ["0 9 * * *", "Europe/Berlin", "2027-03-26T12:00Z", ["03-27T08:00", "03-28T07:00", "03-29T07:00"]],
  ["0 9 * * 1-5", "America/New_York", "2027-11-04T20:00Z", ["11-05T13:00", "11-08T14:00", "11-09T14:00"]],
  ["30 2 * * *", "Europe/Berlin", "2027-03-27T00:00Z", ["03-27T01:30", "03-28T01:00", "03-29T00:30"]],
  ["30 2,14 * * *", "Europe/Berlin", "2027-10-30T20:00Z", ["10-31T00:30", "10-31T13:30", "11-01T01:30"]],
])("%s in %s runs once at its local time, through a clock change", (cron, zone, from, expected) => {
  expect(runs(cron, zone, from, 3)).toEqual(expected);
});

test.each([
  ["2027-07-01T09:00", "2027-07-01T01:00:00.000Z"],
  [" 2027-07-01 09:00:00 ", "2027-07-01T01:00:00.000Z"],
  ["2027-07-01", "2027-06-30T16:00:00.000Z"],
  ["2027-07-01T09:00:00.000Z", "2027-07-01T09:00:00.000Z"],
  ["2027-07-01T09:00-04:00", "2027-07-01T13:00:00.000Z"],
  ["2027-07-01T09:00[Europe/Berlin]", "2027-07-01T07:00:00.000Z"],
])("%j, said in Shanghai, is %s", (typed, instant) => {
  expect(parseTime(typed, "Asia/Shanghai").toISOString()).toBe(instant);
});

test.each([
  [{}, "either"],
  [{ at: "2027-07-01T09:00", cron: "0 9 * * *" }, "either"],
  [{ at: "tomorrow" }, "is no time"],
  [{ at: "2027-02-30T09:00" }, "is no time"],
  [{ at: "2026-07-01T09:00" }, "in the past"],
  [{ cron: "* * * * * *" }, "is no schedule"],
  [{ cron: "0 9 30 2 *" }, "is no schedule"],
  [{ cron: "2027-07-01T09:00:00" }, "is no schedule"],
])("%j is refused with a remedy", (when, message) => {
  expect(() => timingOf(when, "UTC", new Date("2027-01-01"))).toThrow(message);
});

test("free time is what no busy meeting covers, however they overlap", () => {
  const at = (hour) => new Date(Date.UTC(2027, 0, 4, hour));
  const meetings = [
    [7, 10],
    [11, 15],
    [12, 13],
    [15, 16, false],
    [17, 20],
  ].map(([start, end, isBusy = true]) => ({
    start: at(start),
    end: at(end),
    isBusy,
  }));
  expect(freeSpans(meetings, at(9), at(18)).map((span) => describeSpan(span, "UTC"))).toEqual([
    "Mon 2027-01-04 10:00–11:00",
    "Mon 2027-01-04 15:00–17:00",
  ]);
});
