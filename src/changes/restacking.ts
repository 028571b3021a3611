// Keeps each change on top of those under it, as they change, land or are given up.

import { sql } from "kysely";
import { hasGo, revisionOf } from "../core/changes.ts";
import type { Finding } from "../core/jobs.ts";
import type { Stacking } from "../core/stacks.ts";
import { listed } from "../core/text.ts";
import { mayHearOf, numbersOf, type Work } from "../core/work.ts";
import { IS_UNMERGED } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision, selectWork } from "../store/work.ts";
import { isGivenUp, isLeftUnmended, Stacks, type Support } from "../work/stacks.ts";
import { setAfter } from "../work/writer.ts";
import { MOST_MENDS_AHEAD } from "./ahead.ts";
import { clearance } from "./clearance.ts";
import { startMend, withdrawMerge } from "./mending.ts";
import { isDueForRestack } from "./stacks.ts";
import { applyToChange, setLanding } from "./writer.ts";

export async function tendStacks(tx: Tx): Promise<void> {
  const stacked = await selectWork(tx)
    .where(
      sql<boolean>`work.id in (select work from changes where (parents <> '[]' or libraries <> '[]') and mend is null)`,
    )
    .where(IS_UNMERGED)
    .orderBy("seq")
    .execute();
  const stacks = await Stacks.under(tx, stacked);
  for (const work of stacked) await tend(tx, work, stacks.supportOf(work), stacks);
}

async function tend(tx: Tx, work: Work, support: Support, stacks: Stacks): Promise<void> {
  const { result, state, waitingOn, change } = work;
  if (support === "stranded" && change.approvals.merge) {
    const text = `It builds on ${numbersOf(stacks.before(work).filter(isGivenUp))}, which will not be merged.`;
    await withdrawMerge(tx, work, { why: "refused", text });
  }
  const isResting = result !== null && (state === "done" || waitingOn === "go" || waitingOn === "stack");
  if (!isResting) return;
  if (!isLeftUnmended(work) && (await isDueForRestack(tx, work, support)))
    return startMend(tx, work, { isRestack: true });
  const mayGoOn =
    support !== "stranded" && support !== "moving" && (stacks.isOnDelivered(work) || !(await hasClearance(tx, work)));
  if (waitingOn === "stack" ? mayGoOn : waitingOn === "go" && support === "stranded")
    await applyToChange(tx, work, { type: "work-changed" });
}

/**
 * Two of the changes that work is to stand on conflict, as they would when they land. So the later one is mended on top
 * of the earlier ones. Returns why that cannot be, if it cannot.
 */
export async function settleClash(
  tx: Tx,
  { parts, withTip }: Stacking,
  clash: Finding & { kind: "clash" },
): Promise<string | undefined> {
  const at = parts.findIndex(({ work }) => work === clash.work);
  const ids = parts.slice(0, at + 1).map(({ work }) => work);
  const stacks = await Stacks.under(tx, [], ids);
  const earlier = stacks.get(ids);
  const later = earlier.pop();
  if (!later) return "Its host has named a change that it does not build on.";
  const commit = revisionOf(later.change)?.commit;
  // Something is being done about it already.
  if (commit !== parts[at]?.commit || ![later, ...earlier].every((each) => stacks.isSettled(each))) return undefined;
  const { gaveUpOn, times = 0 } = later.change.mended ?? {};
  if (gaveUpOn === commit || times >= MOST_MENDS_AHEAD || !earlier.every((each) => mayHearOf(later, each))) {
    const others = listed([...earlier.map(({ number }) => `#${number}`), ...(withTip ? ["its target"] : [])]);
    return `It needs #${later.number}, which conflicts with ${others} in ${listed(clash.files.slice(0, 5))}. Correct that, and then resume this.`;
  }
  await startMend(tx, later, { alsoOn: earlier, withTip });
  return undefined;
}

/** Returns those that it no longer waits for or stands on. A finished change is taken off them, and checked again. */
export async function goOnWithoutBlockers(tx: Tx, work: Work): Promise<Work[]> {
  const { after, base, change, result } = work;
  const stacks = await Stacks.under(tx, [work], after);
  const blockers = stacks
    .get(base ? [...change.parents, ...change.libraries] : after)
    .filter((each) => stacks.isBlocker(each));
  const isKept = (id: Work["id"]): boolean => !blockers.some((each) => each.id === id);
  if (blockers.length === 0 || (base && (result === null || change.mend))) return [];
  // What was under them is still wanted.
  const inherited = stacks.below(blockers).filter((each) => !stacks.isBlocker(each));
  if (base) await setLanding(tx, work, { libraries: change.libraries.filter(isKept) });
  const alsoOn = inherited.filter(({ repo }) => repo?.path === work.repo?.path);
  if (base) await startMend(tx, work, { alsoOn, without: blockers, isRestack: true });
  else await setAfter(tx, work, [...after.filter(isKept), ...inherited.map(({ id }) => id)]);
  return blockers;
}

async function hasClearance(tx: Tx, work: Work): Promise<boolean> {
  const revision = hasGo(work.change) && (await currentRevision(tx, work));
  return revision ? clearance(work.change.approvals, revision, work.tainted).verdict === "deliver" : false;
}
