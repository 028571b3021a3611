// How many work items may run at once: what the machine and the model's provider can take. A lower limit stops no
// requested work, and only keeps more from starting.

import type { Pressure } from "../hosts/limits/pressure.ts";

/** With no `workers.atOnce`, this many may start in one go. */
export const USUAL_AT_ONCE = 32;
const MOST_AT_ONCE = 128;
const BYTES_PER_WORKER = 256e6;
const SHORT_OF_MEMORY = { freeBytes: 300e6, atOnce: 2 };
const PROVIDER_BUSY = { forMs: 30_000, atOnce: 8 };
const ROOM_TO_SPARE = { freeShare: 0.25, waitingShare: 0.6 };
/** A new Worker's load shows only after a while, so the limit rises in steps. */
export const STEP = { places: 4, ms: 2000 };

export interface Conditions {
  /** `workers.atOnce`, if it is set. */
  setting: number | undefined;
  running: number;
  /** Undefined where it cannot be read. */
  machine: Pressure | undefined;
  /** Since the Workers' model last refused a request for being busy or limited. */
  msSinceBusy: number;
}

/** The limit, `elapsedMs` after it was `before`. Pure. */
export function nextLimit(before: number, elapsedMs: number, conditions: Conditions): number {
  const { setting, running } = conditions;
  const recovered = Math.min(before + STEP.places * Math.floor(elapsedMs / STEP.ms), setting ?? USUAL_AT_ONCE);
  return Math.min(Math.max(recovered, running + STEP.places), ceilingOf(conditions), setting ?? MOST_AT_ONCE);
}

function ceilingOf({ setting, machine, msSinceBusy }: Conditions): number {
  if (machine && machine.freeBytes < SHORT_OF_MEMORY.freeBytes) return SHORT_OF_MEMORY.atOnce;
  if (msSinceBusy < PROVIDER_BUSY.forMs) return PROVIDER_BUSY.atOnce;
  if (setting !== undefined || !machine) return setting ?? USUAL_AT_ONCE;
  const { memoryBytes, freeBytes, waitingShare } = machine;
  // Busy processors slow Workers down, but break nothing, so they only keep the limit from rising.
  const hasRoom = freeBytes >= memoryBytes * ROOM_TO_SPARE.freeShare && waitingShare < ROOM_TO_SPARE.waitingShare;
  return Math.max(hasRoom ? Math.floor(memoryBytes / BYTES_PER_WORKER) : 0, USUAL_AT_ONCE);
}

/** Keeps the limit, and works it out anew at most once a step. */
export class Capacity {
  /** The limit while nothing speaks for another. */
  readonly usual: number;
  readonly #setting: number | undefined;
  readonly #look: () => Pick<Conditions, "machine" | "msSinceBusy">;
  #limit: number;
  #at = -Infinity;

  constructor(setting: number | undefined, look: () => Pick<Conditions, "machine" | "msSinceBusy">) {
    this.usual = setting ?? USUAL_AT_ONCE;
    this.#setting = setting;
    this.#look = look;
    this.#limit = this.usual;
  }

  /** Whether waiting could raise the limit. */
  get mayRise(): boolean {
    return this.#limit !== this.#setting;
  }

  limitWith(running: number): number {
    const now = performance.now();
    if (now - this.#at >= STEP.ms) {
      this.#limit = nextLimit(this.#limit, now - this.#at, { setting: this.#setting, running, ...this.#look() });
      this.#at = now;
    }
    return this.#limit;
  }
}
