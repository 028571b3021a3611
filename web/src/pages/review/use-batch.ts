// A merge of several changes, which is held for a few seconds as any other answer is.

import { useState } from "react";
import { lastingApi } from "../../api.ts";
import { holdAnswer, undoAnswer, useAnswer } from "../../components/held-answers.ts";
import { plural } from "../../format.ts";
import type { Entry } from "./use-queue.ts";

interface Batch {
  /** Those whose merge is held, or is being sent. */
  pending: Entry[];
  order(changes: Entry[]): void;
  /** There only while it can be undone. */
  undo: (() => void) | undefined;
}

export function useBatch({ onSent, onUndone }: Record<"onSent" | "onUndone", (changes: Entry[]) => void>): Batch {
  const [batch, setBatch] = useState({ id: "", changes: [] as Entry[] });
  const state = useAnswer(batch.id)?.state;
  const order = (changes: Entry[]): void => {
    const id = `batch ${Date.now()}`;
    const body = { work: changes.map((each) => each.id), commits: changes.map((each) => each.commit) };
    const name = `The merge of ${plural(changes.length, "change")}`;
    setBatch({ id, changes });
    holdAnswer({ id, name, text: name }, async () => {
      await lastingApi("POST /merges", { body });
      onSent(changes);
      return name;
    });
  };
  const undo = (): void => {
    undoAnswer(batch.id);
    onUndone(batch.changes);
  };
  return {
    pending: state === "held" || state === "sending" ? batch.changes : [],
    order,
    undo: state === "held" ? undo : undefined,
  };
}
