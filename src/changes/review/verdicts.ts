// Who has requested changes on a pull request. Whoever is about to merge it should know.

import { givesOrders } from "../../core/authority.ts";
import type { ReviewVerdict } from "../../core/changes.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { setPull } from "../writer.ts";

/** Anybody can review a public pull request. */
const MOST_FROM_OUTSIDE = 20;

export async function takeVerdict(tx: Tx, work: Work, verdict: Omit<ReviewVerdict, "head">): Promise<void> {
  const { pull } = work.change;
  if (!pull) return;
  const { own = [], others = [] } = Object.groupBy(pull.verdicts ?? [], ({ by }) =>
    by.id === verdict.by.id ? "own" : "others",
  );
  // A poll may bring a review after a webhook has brought a later one.
  if (own.some(({ at }) => at > verdict.at)) return;
  if (own.length === 0 && !givesOrders(verdict.by) && others.length >= MOST_FROM_OUTSIDE) return;
  await setPull(tx, work, { ...pull, verdicts: [...others, { ...verdict, head: pull.head }] });
}
