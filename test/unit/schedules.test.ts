import { expect, test } from "vitest";
import { cronOf, wordsOf } from "../../web/src/pages/timers/schedule.ts";

test.each([
  ["Every weekday at 9", "0 9 * * 1-5", "every weekday at 9:00"],
  ["every day at 12 am", "0 0 * * *", "every day at 0:00"],
  ["on weekends at noon", "0 12 * * 0,6", "every weekend at 12:00"],
  ["every mon, Wed and thursdays at 2:05pm", "5 14 * * 1,3,4", "every Monday, Wednesday and Thursday at 14:05"],
  ["every month on the 1st at 8", "0 8 1 * *", "every month on day 1 at 8:00"],
  ["every 15 minutes", "*/15 * * * *", "every 15 minutes"],
  ["every 6 hours", "0 */6 * * *", "every 6 hours"],
  ["every hour", "0 * * * *", "every hour"],
  ["0 9 * 3 1-5", "0 9 * 3 1-5", "0 9 * 3 1-5"],
])("%s is read as a schedule, and written back", (typed, cron, words) => {
  expect([cronOf(typed), wordsOf(cron)]).toEqual([cron, words]);
});

test.each(["", "at ten", "every day", "every day at 25", "every day at 13 pm", "every 45 minutes", "every 0 hours"])(
  "%j is not guessed at",
  (typed) => expect(cronOf(typed)).toBeUndefined(),
);
