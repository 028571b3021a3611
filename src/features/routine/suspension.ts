// A revert shows that routine was not safe enough.

import { OWNER } from "../../core/authority.ts";
import { labelOf, type Work } from "../../core/work.ts";
import { closeDecision, openOfKind } from "../../decisions/decisions.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import { record } from "../../store/audit.ts";
import type { Tx } from "../../store/store.ts";
import { proposedRoutineRule, routineRule, ruleOf, wordsFor } from "./rule.ts";

export async function suspendAfterRevert(tx: Tx, work: Work): Promise<void> {
  const { repo, change } = work;
  if (!repo || !change.landed?.routine) return;
  // The numbers that it was offered with are no longer true.
  for (const offer of await openOfKind(tx, proposedRoutineRule))
    if (offer.isOptional && offer.subject.repo === repo.path) await closeDecision(tx, offer);
  const rule = "rule" in change.landed.routine.by && (await ruleOf(tx, repo.path));
  if (!rule || rule.details.suspendedBy) return;
  await routineRule.update(tx, rule, { suspendedBy: work.number });
  await record(tx, "effect", { work: work.id }, `The rule ${rule.id} was suspended by its revert.`);
  const how = change.landed.revertedBy ? "is being reverted" : "has been reverted";
  await postNotice(tx, {
    kind: "answer",
    to: await findPerson(tx, OWNER),
    lead: `The rule for routine changes in ${repo.name} is suspended: ${labelOf(work)}, which it merged, ${how}. Every change there asks again.`,
    closing: `To resume it, say "${wordsFor(repo)}".`,
  });
}
