// What one person may do with the changes and decisions that they are shown, so that no client offers more.

import { objectionToMerge } from "../changes/mergers.ts";
import type { ChangeView, DecisionView, WorkView } from "../core/api/shapes.ts";
import type { Person } from "../core/authority.ts";
import { revisionOf } from "../core/changes.ts";
import type { WorkId } from "../core/ids.ts";
import { mayControl, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";

export function rightsOver(work: Work, person: Person): Pick<ChangeView, "isYours" | "mayMerge"> {
  return { isYours: mayControl(work, person), mayMerge: !objectionToMerge(work, person) };
}

export async function withRights(tx: Tx, views: WorkView[], person: Person): Promise<ChangeView[]> {
  const ids = views.map(({ id }) => id);
  const items = new Map((await workWithIds(tx, ids)).map((work) => [work.id, work]));
  return views.flatMap((view) => {
    const work = items.get(view.id);
    return work ? { ...view, ...rightsOver(work, person), commit: revisionOf(work.change)?.commit } : [];
  });
}

export async function withRightToMerge(tx: Tx, views: DecisionView[], person: Person): Promise<DecisionView[]> {
  const ids = views.flatMap(({ work, commit }) => (commit && work) || []);
  const items = await workWithIds(tx, ids);
  return views.map((view) => {
    if (!view.commit) return view;
    const offered = items.find(({ id, change }) => id === view.work && revisionOf(change)?.commit === view.commit);
    return { ...view, mayMerge: offered !== undefined && rightsOver(offered, person).mayMerge };
  });
}

async function workWithIds(tx: Tx, ids: WorkId[]): Promise<Work[]> {
  return ids.length > 0 ? selectWork(tx).where("id", "in", ids).execute() : [];
}
