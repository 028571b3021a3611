// Whether Drover answers, for the errors that hold only while it does not.

import { useSyncExternalStore } from "react";
import { Refusal } from "../../src/core/errors.ts";

let answers = 0;
const listeners = new Set<() => void>();

export class Unreachable extends Refusal {
  readonly answersBefore = answers;

  constructor() {
    super("unavailable", "Drover cannot be reached. Is it running?");
  }
}

export function noteAnswer(): void {
  answers++;
  for (const listener of listeners) listener();
}

/** It said that Drover cannot be reached, and Drover has answered since. */
export function useIsOver(error: Error | null | undefined): boolean {
  return useSyncExternalStore(subscribe, () => error instanceof Unreachable && answers > error.answersBefore);
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
