// A forgetting takes many transactions. Until it has ended, whatever could copy the words or say them waits.

import type { Agent } from "../core/agents.ts";
import { nap } from "../core/durations.ts";
import type { WorkId } from "../core/ids.ts";
import { ROUTER } from "../core/ids.ts";
import type { Store, Tx } from "./store.ts";

const LOOK_AGAIN_MS = 500;

export interface Forgetting {
  seq: number;
  /** If all that they have said is to go. */
  person: string | null;
  /** If the words cannot have left these work items. */
  work: WorkId[] | null;
  /** Only Workers' transcripts, output and files are left. */
  isLate: boolean;
  progress: Progress;
}

export interface Progress {
  /** The names of the steps that have ended. */
  done: string[];
  /** The key of the last row that a step has dealt with. */
  at?: { step: string; after: Key };
  /** What each table's own code carries from row to row. */
  notes: Record<string, unknown>;
}

export type Key = (string | number)[];

/** What is to go from everywhere. It holds the words themselves, so it is deleted with its forgetting. */
export interface Traces {
  ids: string[];
  quotes: string[];
  /** As `fingerprintOf` gives them. */
  files: string[];
  /** Work that loses its transcripts, and of that the work that loses everything. */
  emptied: WorkId[];
  erased: WorkId[];
  /** In milliseconds. Null if no agent has read them. */
  since: number | null;
}

function underWay({ db }: Tx): Promise<Pick<Forgetting, "work" | "isLate">[]> {
  return db.selectFrom("forgettings").select(["work", "isLate"]).execute();
}

/** `early` is while messages, work, notices and the like may still hold the words. */
export async function isForgetting(tx: Tx, when: "early" | "at all"): Promise<boolean> {
  return (await underWay(tx)).some(({ isLate }) => when === "at all" || !isLate);
}

export async function mustWait(tx: Tx, agent: Pick<Agent, "id" | "work">, readsHistory = false): Promise<boolean> {
  return (await underWay(tx)).some(({ work, isLate }) => {
    if (work) return readsHistory || work.some((id) => id === agent.work);
    return readsHistory || !isLate || agent.id !== ROUTER;
  });
}

/** Resolves when it is worth looking again. */
export async function awaitForgetting(store: Store, ...or: AbortSignal[]): Promise<void> {
  const moved = new AbortController();
  const stopListening = store.on(["forgetting"], () => moved.abort());
  await nap(LOOK_AGAIN_MS, AbortSignal.any([moved.signal, ...or]));
  stopListening();
}
