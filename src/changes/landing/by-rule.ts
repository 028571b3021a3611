// A standing rule says `merge` in a person's place. It is asked when a change first becomes ready, and again until that lands.

import { OWNER } from "../../core/authority.ts";
import { hasEnded, revisionOf } from "../../core/changes.ts";
import { newId } from "../../core/ids.ts";
import type { Ruling, Setback } from "../../core/landing.ts";
import { paragraphs } from "../../core/text.ts";
import { isOpen, labelOf, recipientOf, type Work } from "../../core/work.ts";
import { putToPerson } from "../../decisions/decisions.ts";
import { postNotice } from "../../notices/notices.ts";
import { record } from "../../store/audit.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision } from "../../store/work.ts";
import { gather } from "../../work/hooks.ts";
import { showDiff, withResult } from "../diff.ts";
import { describeResult } from "../facts.ts";
import { giveGo } from "../go.ts";
import { refreshGo } from "../go-decision.ts";
import { withdrawMerge } from "../mending.ts";
import { objectionToMerge } from "../mergers.ts";
import { lastOffered } from "../offers.ts";
import { isLanding } from "../taking-back.ts";
import type { ChangeEffect } from "../transition.ts";
import { setLanding } from "../writer.ts";
import { offersOf } from "./asking.ts";

/** Somebody has done this to it, or hears of it in another way. */
const NO_NEWS: Setback["why"][] = ["corrected", "replaced", "taken-back", "ended", "dropped"];

/** Returns whether a rule has taken the change, which is then neither offered nor delivered as this effect would have it. */
export async function mergeIfRuled(tx: Tx, work: Work, { type }: ChangeEffect): Promise<boolean> {
  const commit = revisionOf(work.change)?.commit;
  if ((type !== "await-go" && type !== "deliver") || !commit || !isUntouched(work)) return false;
  const ruling = await rulingOn(tx, work);
  if (!("rule" in ruling) || (await lastOffered(tx, work, work.origin.person, new Date(), true))) return false;
  const { rule } = ruling;
  await setLanding(tx, work, {
    merging: { order: newId("mrg"), at: Date.now(), to: recipientOf(work), rule, seen: [], mends: 0 },
  });
  await record(tx, "approval", { person: OWNER.id, work: work.id }, `The rule ${rule} said merge to commit ${commit}.`);
  await giveGo(tx, work, { scope: "rule", commit });
  await refreshGo(tx, work);
  return true;
}

/** It is finished, and no commit of it has had an answer. From then on, it is in a person's hands. */
function isUntouched({ result, round, untoldSince, change }: Work): boolean {
  const { approvals, delivered, checkout, merging } = change;
  const isAnswered = approvals.commit || (approvals.task && approvals.task !== "in advance");
  return result !== null && !round && !untoldSince && !isAnswered && !delivered && !checkout && !merging;
}

/** Why the rule that gave it its `merge` would not do so now. */
export async function lapseOfRule(tx: Tx, work: Work): Promise<string | undefined> {
  const ruling = work.change.merging?.rule && (await rulingOn(tx, work));
  return ruling && "objection" in ruling ? ruling.objection : undefined;
}

/** What is still being delivered is looked at once it is there, so that one notice can say where it is. */
export async function withdrawIfLapsed(tx: Tx, work: Work): Promise<void> {
  const text = !isOpen(work) && !work.change.mend && (await lapseOfRule(tx, work));
  if (text && !(await isLanding(tx, work))) await withdrawMerge(tx, work, { why: "uncovered", text });
}

async function rulingOn(tx: Tx, work: Work): Promise<Ruling> {
  const [ruling] = await gather(tx, (hooks) => hooks.rulings?.(tx, work));
  return ruling ?? { objection: "the rule has been removed" };
}

/** Its requester has not heard that it was finished, so this is its result too. `how` completes "#3 …". */
export async function tellNotMerged(tx: Tx, work: Work, how: string, setback?: Setback): Promise<void> {
  const revision = await currentRevision(tx, work);
  if (!revision || hasEnded(work.change) || (setback && NO_NEWS.includes(setback.why))) return;
  const [offer] = await offersOf(tx, work);
  // A mend has made it need a go, which is asked for like any other.
  if (offer?.askedAt || work.untoldSince) return;
  const to = recipientOf(work);
  if (offer) return putToPerson(tx, offer, to, { lead: offer.text });
  const who = objectionToMerge(work, to.person) ? "The owner can say" : "Say";
  await postNotice(tx, {
    kind: "answer",
    to,
    work: work.id,
    commits: [revision.commit],
    tainted: work.tainted,
    ...withResult(
      `${labelOf(work)} was to be merged by rule, but ${how}`,
      work,
      showDiff(revision.diff, revision.isCut),
    ),
    closing: paragraphs(describeResult(work, revision), setback && `${who} "merge ${work.number}" to merge it.`),
  });
}
