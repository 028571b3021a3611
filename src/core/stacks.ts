// Changes that are made on top of others which are not merged yet.

import type { WorkId } from "./ids.ts";

/** The commit that a change is made on. */
export interface Footing {
  commit: string;
  stack?: Stack;
}

/** Of a commit that holds other changes. Only their work and the work on top of them has it. */
export interface Stack {
  /** A commit under all of them, which the repository has. */
  foundation: string;
  /** The checked commit that was taken of each. */
  under: Record<WorkId, string>;
}

/** What a host is to make a footing of. */
export interface Stacking {
  parts: { work: WorkId; commit: string; foundation: string }[];
  /** The target as it is now goes in too. */
  withTip: boolean;
}

export function foundationOf({ commit, stack }: Footing): string {
  return stack?.foundation ?? commit;
}
