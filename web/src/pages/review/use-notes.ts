import { useCallback, useMemo, useSyncExternalStore } from "react";
import type { Remark } from "../../../../src/core/api/review-routes.ts";
import { isSignedOut, queries, type Status } from "../../api.ts";

export interface Note extends Remark {
  key: number;
  /** A draft is still being written. A comment waits to be sent with the others. */
  kind: "draft" | "comment" | "question";
  answer?: string;
}

export type EditNotes = (change: (notes: Note[]) => Note[]) => void;

const PREFIX = "drover.notes.";

/** A person's notes on one change. All tabs of the browser share them, and they outlast every one. */
export function useNotes(person: string, work: string): [Note[], EditNotes] {
  const name = `${PREFIX}${person} ${work}`;
  const stored = useSyncExternalStore(subscribe, () => localStorage.getItem(name));
  const edit: EditNotes = useCallback(
    (change) => {
      const notes = change(JSON.parse(localStorage.getItem(name) ?? "[]"));
      if (notes.length > 0) localStorage.setItem(name, JSON.stringify(notes));
      else localStorage.removeItem(name);
      // The browser tells only the other tabs.
      dispatchEvent(new StorageEvent("storage"));
    },
    [name],
  );
  return [useMemo(() => JSON.parse(stored ?? "[]"), [stored]), edit];
}

function subscribe(listener: () => void): () => void {
  addEventListener("storage", listener);
  return () => removeEventListener("storage", listener);
}

// Notes may quote private work, so the browser keeps only those of whoever is signed in.
queries.getQueryCache().subscribe(({ type, query: { queryKey, state } }) => {
  if (type !== "updated" || queryKey[0] !== "GET /status") return;
  const person = isSignedOut(state.error) ? null : (state.data as Status | undefined)?.person.id;
  if (person === undefined) return;
  for (const name of Object.keys(localStorage))
    if (name.startsWith(PREFIX) && (person === null || !name.startsWith(`${PREFIX}${person} `)))
      localStorage.removeItem(name);
});
