// When a timer is due. Pure.

import { Cron } from "croner";
import cronstrue from "cronstrue";
import { Refusal } from "../../core/errors.ts";
import { clip } from "../../core/text.ts";
import { describeTime, parseTime } from "../../core/time.ts";
import type { Timer } from "./tables.ts";

/** A model needs a moment between reading the clock and calling. */
const JUST_PAST_MS = 2 * 60_000;

export type Timing = Pick<Timer, "cron" | "zone" | "dueAt">;

interface When {
  at?: string;
  cron?: string;
}

export function timingOf({ at, cron }: When, zone: string, now: Date): Timing {
  if (cron && !at) return { cron: cron.trim(), zone, dueAt: nextAfter(cron.trim(), zone, now) };
  if (!at || cron) throw new Refusal("invalid", "Give either `at` or `cron`.");
  const dueAt = parseTime(at, zone);
  if (now.getTime() - dueAt.getTime() > JUST_PAST_MS)
    throw new Refusal("invalid", `That is in the past: it is now ${describeTime(now, zone)} in ${zone}.`);
  return { cron: null, zone, dueAt };
}

/** A timer keeps its time and its zone if `when` is empty, or only repeats what the timer shows. */
export function changedTiming(old: Timing, when: When, zone: string, now: Date): Timing {
  const { at, cron } = when;
  const repeatsCron = !at && cron?.trim() === old.cron;
  // As it is shown, so that its seconds stay, and so does its side of an hour that comes twice.
  const repeatsTime = !cron && !old.cron && at?.trim().replace("T", " ") === describeTime(old.dueAt, old.zone).slice(4);
  const isSame = (!at && !cron) || repeatsCron || repeatsTime;
  return isSame ? { cron: old.cron, zone: old.zone, dueAt: old.dueAt } : timingOf(when, zone, now);
}

/** At a clock change, a time that is skipped runs right after the gap, and one that comes twice runs once. */
export function nextAfter(cron: string, timezone: string, time: Date): Date {
  const options = { timezone, mode: "5-part", fixedTimeRule: "no-wildcard" } as const;
  const pattern = Cron.validate(cron, options).valid ? new Cron(cron, options) : undefined;
  // The library also takes a date for a pattern.
  const next = pattern?.getPattern() && pattern.nextRun(time);
  if (next) return next;
  throw new Refusal(
    "invalid",
    `"${clip(cron, 60)}" is no schedule that ever comes. Write minute, hour, day, month and weekday, as in "0 9 * * 1-5".`,
  );
}

export function describeTiming({ cron, zone, dueAt }: Timing): string {
  const inWords = cron && cronstrue.toString(cron, { use24HourTimeFormat: true, throwExceptionOnParseError: false });
  return `${inWords ? `${inWords.replace(/^./, (first) => first.toLowerCase())} (\`${cron}\`), next ` : ""}${describeTime(dueAt, zone)} (${zone})`;
}
