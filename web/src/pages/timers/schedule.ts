// The common schedules in words, and back. Any other is written as its five fields. Pure.

const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const SETS = new Map([
  ["day", "*"],
  ["weekday", "1-5"],
  ["weekend", "0,6"],
]);
const TIME = /^(.+) at (\d{1,2})(?::([0-5]\d))? ?(am|pm)?$/;

/** Nothing if the words are not understood. Five fields are left for the server to judge. */
export function cronOf(typed: string): string | undefined {
  const words = typed.trim().toLowerCase().replace(/\s+/g, " ");
  if (/^[\d*]\S*( \S+){4}$/.test(words)) return typed.trim();
  const [, step = "1", unit] = /^every (?:(\d+) )?(minute|hour)s?$/.exec(words) ?? [];
  if (unit) return everyFew(Number(step), unit);
  const [, days = "", hours, minutes = "0", half] = TIME.exec(words.replace(/ at noon$/, " at 12")) ?? [];
  const hour = half ? (Number(hours) % 12) + (half === "pm" ? 12 : 0) : Number(hours);
  const dates = datesOf(days);
  return dates && Number(hours) <= (half ? 12 : 23) ? `${Number(minutes)} ${hour} ${dates}` : undefined;
}

/** Words that `cronOf` turns into the very same schedule, or else the schedule as it is. */
export function wordsOf(cron: string): string {
  const [minute = "", hour = "", date = "", , weekdays = ""] = cron.split(" ");
  const at = `at ${hour}:${minute.padStart(2, "0")}`;
  const named = new Intl.ListFormat("en-GB").format(weekdays.split(",").map((day) => DAYS[Number(day)] ?? day));
  const candidates = [
    "every minute",
    "every hour",
    `every ${minute.slice(2)} minutes`,
    `every ${hour.slice(2)} hours`,
    ...[...SETS.keys(), named, `month on day ${date}`].map((days) => `every ${days} ${at}`),
  ];
  return candidates.find((words) => cronOf(words) === cron) ?? cron;
}

/** A step that does not divide the hour or the day would come at uneven intervals. */
function everyFew(step: number, unit: string): string | undefined {
  const whole = unit === "minute" ? 60 : 24;
  if (step >= whole || whole % step !== 0) return undefined;
  const field = step === 1 ? "*" : `*/${step}`;
  return unit === "minute" ? `${field} * * * *` : `0 ${field} * * *`;
}

/** The fields for the day, the month and the weekday. */
function datesOf(words: string): string | undefined {
  const [, date] = /^every month on (?:day |the )(\d{1,2})(?:st|nd|rd|th)?$/.exec(words) ?? [];
  if (date) return `${Number(date)} * *`;
  const names = words.replace(/^(every|on) /, "").split(/,? and |, ?/);
  const set = names.length === 1 && SETS.get(names[0]?.replace(/s$/, "") ?? "");
  if (set) return `* * ${set}`;
  const days = names.map((name) =>
    DAYS.findIndex((day) => name.length >= 3 && `${day}s`.toLowerCase().startsWith(name)),
  );
  return days.includes(-1) ? undefined : `* * ${days.join(",")}`;
}
