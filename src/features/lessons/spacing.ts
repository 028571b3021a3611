// When a topic comes up again. Pure.

import type { Card, Grade } from "ts-fsrs";
import { createEmptyCard, fsrs, Rating } from "ts-fsrs";
import { DAY_MS } from "../../core/durations.ts";
import { QUESTIONS_IN_A_LESSON } from "./tables.ts";

const DAYS_AFTER_A_SKIP = [4, 2, 1];
const GRADES: Grade[] = [Rating.Again, Rating.Again, Rating.Hard, Rating.Good, Rating.Easy];

// Its short-term steps would bring a topic back within minutes.
const scheduler = fsrs({ enable_short_term: false });

/** Their own rating, from 1 to 5, promised more than one right answer too many. */
export function isOverconfident(score: number, rating: number): boolean {
  return ((rating - 1) / 4) * QUESTIONS_IN_A_LESSON - score >= 1;
}

export function afterLesson(
  card: object | null,
  score: number,
  rating: number,
  now: Date,
): { card: object; dueAt: Date } {
  const level = score === QUESTIONS_IN_A_LESSON ? 4 : score + 1 - Number(isOverconfident(score, rating));
  const next = scheduler.next((card as Card | null) ?? createEmptyCard(now), now, GRADES[level] ?? Rating.Again).card;
  return { card: next, dueAt: next.due };
}

/** `skips` counts those before this one. */
export function afterSkip(skips: number, now: Date): Date {
  return new Date(+now + (DAYS_AFTER_A_SKIP[skips] ?? 1) * DAY_MS);
}
