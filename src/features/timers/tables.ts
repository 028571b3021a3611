import { wordsIn } from "../../context/words.ts";
import type { Origin } from "../../core/authority.ts";
import type { Id } from "../../core/ids.ts";

declare module "../../store/schema.ts" {
  interface Tables {
    timers: Row<Timer>;
  }
}

declare module "../../store/signals.ts" {
  interface FeatureSignals {
    timers: true;
  }
}

export type TimerId = Id<"tmr">;

export interface Timer {
  id: TimerId;
  /** Whose authority it has, and where its answers go. */
  origin: Origin;
  text: string;
  /** Null for one that fires once. */
  cron: string | null;
  zone: string;
  dueAt: Date;
  /** The work that it starts has its creator's go. */
  go: boolean;
}

export const TIMER_WORDS = wordsIn(
  "timers",
  { text: "words", origin: "none", cron: "none", zone: "none" },
  { goesWith: "nothing" },
);
