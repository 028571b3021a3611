// A button is a yes that no model touches. It counts by who pressed it, not by where it stands.

import { showCurrent } from "../../changes/go-decision.ts";
import { offeredBy, orderMerge } from "../../changes/landing/orders.ts";
import { isSameOffer } from "../../changes/offers.ts";
import { givesOrders } from "../../core/authority.ts";
import { explain } from "../../core/errors.ts";
import type { Decision, Event, Judgement, Notice } from "../../core/messages.ts";
import { originOf } from "../../core/messages.ts";
import { MERGE } from "../../decisions/choices.ts";
import { findDecision, mayAnswer, workOfDecision } from "../../decisions/decisions.ts";
import { markOf, readPress } from "../../notices/compose.ts";
import type { Tx } from "../../store/store.ts";
import { withSavepoint } from "../../store/store.ts";
import { maySee } from "../../views/overview.ts";
import { isUnderOldDiff } from "./old-diffs.ts";
import { answerBy, sendReceipt } from "./receipts.ts";

export async function takePress(tx: Tx, event: Event, value: string, under: Notice[]): Promise<Judgement> {
  if (!givesOrders(event.sender)) return { verdict: "ignore", reason: "only members answer decisions" };
  const press = readPress(value);
  const decision = press && (await findDecision(tx, press.decision));
  const option = press && decision?.options[press.option];
  if (!decision || option === undefined || !(await maySee(tx, event.audience, decision))) {
    return { verdict: "ignore", reason: "a button of no decision that is shown there" };
  }
  if (option === MERGE && !decision.isQuestion) {
    const merging = withSavepoint(tx, () => mergeByButton(tx, event, decision, press?.commitMark));
    await merging.catch((error: unknown) => sendReceipt(tx, event, { reply: explain(error) }));
    return { verdict: "command", reason: `a button of decision ${decision.number}` };
  }
  // Without a commit, it stands under a briefing, or was posted by an earlier release.
  const isOld = press?.commitMark
    ? decision.state === "open" && !(await isSameOffer(tx, decision, await commitUnder(tx, decision, press.commitMark)))
    : await isUnderOldDiff(tx, decision, event, { answers: under, isToOnePost: true });
  if (option !== "no" && mayAnswer(tx, event.sender, decision) && isOld) {
    await showCurrent(tx, decision, originOf(event));
    return { verdict: "command", reason: `a button under an earlier diff of decision ${decision.number}` };
  }
  const answering = withSavepoint(tx, () => answerBy(tx, event, decision, option));
  await sendReceipt(tx, event, await answering.catch((error: unknown) => ({ reply: explain(error) })), under[0]);
  return { verdict: "command", reason: `a button of decision ${decision.number}` };
}

async function mergeByButton(tx: Tx, event: Event, decision: Decision, mark: string | undefined): Promise<void> {
  const work = await (decision.state === "open" ? offeredBy : workOfDecision)(tx, decision);
  const seen = mark ? (await commitUnder(tx, decision, mark)).split("+") : undefined;
  await orderMerge(tx, [work], { to: originOf(event), at: event.at, seen });
}

/** What the notice with that button showed. Empty if that is no longer known. */
async function commitUnder({ db }: Tx, { id, commit }: Decision, mark: string): Promise<string> {
  const notices = await db.selectFrom("notices").select("commit").where("decision", "=", id).execute();
  return [commit, ...notices.map((notice) => notice.commit)].find((each) => markOf(each) === mark) ?? "";
}
