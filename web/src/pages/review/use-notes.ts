import type { Remark } from "../../../../src/core/api/review-routes.ts";
import { useStored } from "../../use-stored.ts";

export interface Note extends Remark {
  key: number;
  /** A draft is still being written. A comment waits to be sent with the others. */
  kind: "draft" | "comment" | "question";
  answer?: string;
}

export type EditNotes = (change: (notes: Note[]) => Note[]) => void;

/** A person's notes on one change, which outlast a visit to another and a reload. */
export function useNotes(person: string, work: string): [Note[], EditNotes] {
  return useStored(`drover.notes.${person}.${work}`, none);
}

function none(): Note[] {
  return [];
}
