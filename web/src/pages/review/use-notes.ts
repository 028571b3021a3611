import { useMemo, useSyncExternalStore } from "react";
import type { Remark } from "../../../../src/core/api/review-routes.ts";

const EDITED = "notes-edited";

export interface Note extends Remark {
  key: number;
  /** A draft is still being written. A comment waits to be sent with the others. */
  kind: "draft" | "comment" | "question";
  answer?: string;
}

export type EditNotes = (change: (notes: Note[]) => Note[]) => void;

/** A person's notes on one change, which outlast a visit to another and a reload. */
export function useNotes(person: string, work: string): [Note[], EditNotes] {
  const name = `drover.notes.${person}.${work}`;
  const stored = useSyncExternalStore(subscribe, () => sessionStorage.getItem(name) ?? "[]");
  // An answer may arrive after its page was left, so the stored notes are the ones to change.
  const edit: EditNotes = (change) => {
    sessionStorage.setItem(name, JSON.stringify(change(JSON.parse(sessionStorage.getItem(name) ?? "[]"))));
    dispatchEvent(new Event(EDITED));
  };
  return [useMemo(() => JSON.parse(stored), [stored]), edit];
}

function subscribe(listener: () => void): () => void {
  addEventListener(EDITED, listener);
  return () => removeEventListener(EDITED, listener);
}
