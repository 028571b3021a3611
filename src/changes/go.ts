// One yes per task: the decision, and what a go does.

import type { Person } from "../core/authority.ts";
import { revisionOf } from "../core/changes.ts";
import { isRed } from "../core/checks.ts";
import { lines } from "../core/text.ts";
import { isOpen, labelOf, numbersOf, type Work } from "../core/work.ts";
import type { Choice } from "../decisions/choices.ts";
import { workOfDecision } from "../decisions/decisions.ts";
import type { DecisionKind, DecisionOf, Receipt } from "../decisions/kinds.ts";
import { decisionKind } from "../decisions/kinds.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision } from "../store/work.ts";
import { stopWork } from "../work/ending.ts";
import type { Go } from "../work/hooks.ts";
import { notify } from "../work/hooks.ts";
import { describeFollowers } from "../work/items.ts";
import { kindOf } from "../work/kinds.ts";
import { takeAsCorrection } from "../work/steer.ts";
import { unreadFrom } from "../work/unread.ts";
import { showToTeam } from "../work/writer.ts";
import { parentsToLand } from "./stacks.ts";
import type { Approval } from "./transition.ts";
import { applyToChange } from "./writer.ts";

const HELD = "It goes out once an earlier message has been read, in case that changes it.";

/** With a commit, the go is for that commit alone. */
export const delivery: DecisionKind<{ commit?: string }> = decisionKind({
  name: "delivery",
  mayAnswer: "person-or-owner",
  // `refreshGo` keeps the ordinary go true.
  withdrawnWhen: { of: ({ commit }) => (commit ? ["corrected", "outdated", "ended"] : []) },
  holds: "no-words",
  isRuleTheOwners: true,
  takesPraise: true,
  isWorksGo: true,
  isAmongAll: async (tx, decision) =>
    !decision.subject.commit && !(await hasRedCheck(tx, await workOfDecision(tx, decision))),
  gist: () => "a go to deliver it",
  onWords: takeAsCorrection,
  onAnswer: answerDelivery,
});

export async function giveGo(tx: Tx, work: Work, approval: Approval, by?: Person): Promise<void> {
  const unread = by && (isOpen(work) || approval.scope === "merge") ? await unreadFrom(tx, by) : [];
  await kindOf(tx, work).onWanted?.(tx, work);
  await showToTeam(tx, work);
  await applyToChange(tx, work, { type: "approved", ...approval, unread });
}

/** All else that is sensitive has a decision of its own. */
async function hasRedCheck(tx: Tx, work: Work): Promise<boolean> {
  return (await currentRevision(tx, work))?.checks.some(isRed) ?? false;
}

async function answerDelivery(
  tx: Tx,
  decision: DecisionOf<{ commit?: string }>,
  choice: Choice,
  by: Person,
): Promise<Receipt> {
  const [work, { commit }] = [await workOfDecision(tx, decision), decision.subject];
  if (choice === "no") {
    await stopWork(tx, work);
    const followers = await describeFollowers(tx, work);
    return { reply: lines(`Stopped ${labelOf(work)}.`, followers), isPlain: !followers };
  }
  const go: Go = revisionOf(work.change)
    ? { how: "approval", by: by.id }
    : { how: "override", by: by.id, note: "It was given its go before there was a diff." };
  if (!commit) await notify(tx, (hooks) => hooks.onGo?.(tx, work, go));
  const { onAlways } = kindOf(tx, work);
  await giveGo(tx, work, commit ? { scope: "commit", commit } : { scope: "task" }, by);

  const { holds } = work.change;
  const under = work.waitingOn === "stack" ? await parentsToLand(tx, work) : [];
  const wait = holds ? ` ${HELD}` : under.length > 0 ? ` It goes out after ${numbersOf(under)}.` : "";
  const reply = `Go for ${labelOf(work)}.${wait}`;
  if (choice === "always" && onAlways) return { reply: `${reply} ${await onAlways(tx, work, decision)}` };
  return { reply, isPlain: !wait, receiptFor: work.phase.name === "delivering" && !holds ? [work.id] : undefined };
}
