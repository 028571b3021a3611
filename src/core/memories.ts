import type { Audience } from "./authority.ts";
import type { EventId, MemoryId, WorkId } from "./ids.ts";

export const MEMORY_KINDS = ["preference", "decision", "lesson"] as const;

export const LONGEST_MEMORY = 1000;

export interface Memory {
  id: MemoryId;
  kind: (typeof MEMORY_KINDS)[number];
  text: string;
  /** A repository's name, if it holds only there. */
  repo: string | null;
  audience: Audience;
  /** Who said it, or ordered the work that it comes from. */
  person: string;
  /** Their name, or the work item's number. */
  by: string;
  source: EventId | WorkId;
  at: Date;
  supersededBy: MemoryId | null;
}

/** What a Worker would tell the next one. */
export interface Tip {
  text: string;
  replaces?: string;
}
