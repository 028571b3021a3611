// One yes per task: the decision, and what a go does.

import type { Person } from "../core/authority.ts";
import { revisionOf } from "../core/changes.ts";
import { isRed } from "../core/checks.ts";
import { listed } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { isOpen, labelOf } from "../core/work.ts";
import type { Choice } from "../decisions/choices.ts";
import { workOfDecision } from "../decisions/decisions.ts";
import type { DecisionKind, DecisionOf, Receipt } from "../decisions/kinds.ts";
import { decisionKind } from "../decisions/kinds.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision } from "../store/work.ts";
import { stopWork } from "../work/ending.ts";
import type { Go } from "../work/hooks.ts";
import { notify } from "../work/hooks.ts";
import { groupOf } from "../work/items.ts";
import { kindOf } from "../work/kinds.ts";
import { takeAsCorrection } from "../work/steer.ts";
import { unreadFrom } from "../work/unread.ts";
import { showToTeam } from "../work/writer.ts";
import type { Approval } from "./transition.ts";
import { applyToChange } from "./writer.ts";

const HELD = "It goes out once an earlier message has been read, in case that changes it.";

/** With a commit, the go is for that commit alone. */
export const delivery: DecisionKind<{ commit?: string }> = decisionKind({
  name: "delivery",
  mayAnswer: "person-or-owner",
  // The ordinary go belongs to the whole request, and `refreshGo` keeps it true.
  withdrawnWhen: { of: ({ commit }) => (commit ? ["corrected", "ended"] : []) },
  holds: "no-words",
  isRuleTheOwners: true,
  takesPraise: true,
  isWorksGo: true,
  isAmongAll: async (tx, decision) =>
    !decision.subject.commit && !(await isAnyRed(tx, await workOfDecision(tx, decision))),
  gist: () => "a go to deliver it",
  onWords: takeAsCorrection,
  onAnswer: answerDelivery,
});

/** Approves one work item's revision, or for the `task`, all the work of its request. */
export async function giveGo(tx: Tx, work: Work, approval: Approval, by?: Person): Promise<void> {
  const covered = approval.scope === "task" ? await groupOf(tx, work) : [work];
  const unread = by ? await unreadFrom(tx, by) : [];
  for (const each of covered) {
    await kindOf(tx, each).onWanted?.(tx, each);
    await showToTeam(tx, each);
    const isToMove = isOpen(each) || approval.scope === "merge";
    await applyToChange(tx, each, { type: "approved", ...approval, unread: isToMove ? unread : [] });
  }
  for (const each of covered) await applyToChange(tx, each, { type: "work-changed" });
}

/** All else that is sensitive has a decision of its own. */
async function isAnyRed(tx: Tx, work: Work): Promise<boolean> {
  for (const each of await groupOf(tx, work)) if ((await currentRevision(tx, each))?.checks.some(isRed)) return true;
  return false;
}

async function answerDelivery(
  tx: Tx,
  decision: DecisionOf<{ commit?: string }>,
  choice: Choice,
  by: Person,
): Promise<Receipt> {
  const [work, { commit }] = [await workOfDecision(tx, decision), decision.subject];
  const coveredNow = async (): Promise<Work[]> => (commit ? [work] : (await groupOf(tx, work)).filter(isOpen));
  const covered = await coveredNow();
  const names = listed(covered.map(labelOf));
  if (choice === "no") {
    for (const each of covered) await stopWork(tx, each);
    return { reply: `Stopped ${names}.` };
  }
  for (const each of commit ? [] : covered) {
    const go: Go = revisionOf(each.change)
      ? { how: "approval", by: by.id }
      : { how: "override", by: by.id, note: "It was given its go before there was a diff." };
    await notify(tx, (hooks) => hooks.onGo?.(tx, each, go));
  }
  const { onAlways } = kindOf(tx, work);
  await giveGo(tx, work, commit ? { scope: "commit", commit } : { scope: "task" }, by);

  const going = await coveredNow();
  const reply = `Go for ${names}.${going.some(({ change }) => change.holds) ? ` ${HELD}` : ""}`;
  if (choice === "always" && onAlways) return { reply: `${reply} ${await onAlways(tx, work, decision)}` };
  const isImminent =
    going.length > 0 && going.every(({ phase, change }) => phase.name === "delivering" && !change.holds);
  return { reply, receiptFor: isImminent ? going.map(({ id }) => id) : undefined };
}
