// An action's way from its proposal, through the go on its exact words, to the news of how it went.

import type { Action, Proposal, QueuedAction } from "../core/actions.ts";
import { isPersonal } from "../core/actions.ts";
import { OWNER } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { newId } from "../core/ids.ts";
import type { JobResult } from "../core/jobs.ts";
import { threadAt } from "../core/messages.ts";
import { fenced, listed, paragraphs } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { isOpen, labelOf, recipientOf } from "../core/work.ts";
import { closeDecision, GO_OR_NO, openDecision, openOfKind, putToPerson } from "../decisions/decisions.ts";
import type { Receipt } from "../decisions/kinds.ts";
import { decisionKind } from "../decisions/kinds.ts";
import { postNotice } from "../notices/notices.ts";
import { record } from "../store/audit.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { kindOf } from "../work/kinds.ts";
import { tellWorker } from "../work/telling.ts";
import { requireNothingUnread } from "../work/unread.ts";

const MAX_OPEN = 10;

/** An action's own words may be an outsider's, so it stands on the board under one of these. */
const ACTIONS: Record<Action["kind"], string> = {
  comment: "post a drafted comment",
  issue: "file an issue",
  review: "post a review",
  rerun: "rerun CI",
  email: "send a drafted email",
  "save-draft": "save a drafted email",
  "discard-draft": "discard a drafted email",
  "answer-meeting": "reply to a meeting invitation",
  "move-meeting": "move a meeting",
  "create-meeting": "create a meeting",
};

export const outsideAction = decisionKind<Proposal>({
  name: "deed",
  withdrawnWhen: ["stopped", "stopped-late"],
  holds: "anybodys-words",
  takesPraise: true,
  mayAnswer: { anyOf: ({ person, subject }) => (isPersonal(subject.action) ? [person] : [person, OWNER.id]) },
  gist: ({ id, subject }) => `${id} (${ACTIONS[subject.action.kind]})`,
  check: async (tx, { subject }, choice, by) =>
    choice === "go" ? requireNothingUnread(tx, by, subject.origin.event) : undefined,
  onAnswer: (tx, { subject }, choice) => answerAction(tx, subject, choice === "go"),
});

/** Where a draft is what the work came to, a correction is about that draft. Returns what to tell the Worker. */
export async function withdrawDrafts(tx: Tx, work: Work): Promise<string[]> {
  const drafts = (await openOfKind(tx, outsideAction, work.id)).filter(
    ({ subject }) => !kindOf(tx, work).wasOrdered || (!isOpen(work) && isPersonal(subject.action)),
  );
  for (const draft of drafts) await closeDecision(tx, draft);
  const what = listed(drafts.map(({ subject }) => subject.what));
  return drafts.length > 0 ? [`(Your request to ${what} is withdrawn. Propose anew what is now wanted.)`] : [];
}

/** `words` are all that it will say. Returns what to tell the model. */
export async function proposeAction(tx: Tx, proposal: Proposal, words?: string): Promise<string> {
  const { action, what, origin } = proposal;
  const work = proposal.work && (await getWork(tx, proposal.work));
  const held = work && (await kindOf(tx, work).holdAction?.(tx, work, proposal, words));
  if (held) return held;
  if (work && isAskedFor(work, action)) {
    await carryOut(tx, proposal, action, true);
    return "It is being posted, since it was asked for there. End with a short `answer`.";
  }
  const open = await openOfKind(tx, outsideAction);
  if (open.filter((each) => each.work === proposal.work && each.person === origin.person.id).length >= MAX_OPEN)
    throw new Refusal("conflict", `${MAX_OPEN} of these wait for a go already. Tell the person the rest in words.`);

  const lead = work ? `${labelOf(work)} wants to ${what}. Let it?` : `Shall I ${what}?`;
  const body = words && fenced(words);
  const decision = await openDecision(tx, {
    work: proposal.work,
    person: origin.person.id,
    audience: origin.audience,
    subject: outsideAction.subject(proposal),
    text: paragraphs(lead, body),
    options: GO_OR_NO,
  });
  await putToPerson(tx, decision, work ? recipientOf(work) : origin, { lead, body, tainted: true });
  if (action.kind === "email") await carryOut(tx, proposal, { ...action, kind: "save-draft" }, true);
  return "The person has been asked. Code does it after their go, even if you have ended by then, so do not wait.";
}

async function answerAction(tx: Tx, proposal: Proposal, isGo: boolean): Promise<Receipt> {
  const { action, what } = proposal;
  const work = proposal.work && (await getWork(tx, proposal.work));
  // An action that was held has touched nothing so far, not even the drafts folder.
  const hasDraft = !work || !kindOf(tx, work).holdAction;
  if (action.kind === "email" && isGo !== hasDraft)
    await carryOut(tx, proposal, { ...action, kind: isGo ? "save-draft" : "discard-draft" }, true);
  if (isGo) await carryOut(tx, proposal, action, false);
  if (work) {
    await kindOf(tx, work)[isGo ? "onWanted" : "onUnwanted"]?.(tx, work);
    await tellWorker(tx, work, `The person said ${isGo ? "go" : "no"} to your request to ${what}.`, "ride");
  }
  // How it went is told in a moment.
  return isGo
    ? { reply: `Drover will now ${what}.`, isNeedless: action.kind !== "comment" }
    : { reply: "Nothing was sent." };
}

export function queuedActions({ db }: Tx): Promise<QueuedAction[]> {
  return db.selectFrom("actions").selectAll().orderBy("seq").execute();
}

export async function markBegun({ db }: Tx, { id }: QueuedAction, hasBegun: boolean): Promise<void> {
  await db.updateTable("actions").set({ hasBegun }).where("id", "=", id).execute();
}

export async function finishAction(tx: Tx, queued: QueuedAction, { ok, text }: JobResult): Promise<void> {
  const { id, action, what, origin, work, isQuiet } = queued;
  await tx.db.deleteFrom("actions").where("id", "=", id).execute();
  await record(
    tx,
    "effect",
    { person: origin.person.id, work },
    `The action ${id} (${action.kind}) ${ok ? "was done" : "failed"}.`,
  );
  if (ok && isQuiet) return;
  const step = action.kind === "save-draft" || action.kind === "discard-draft" ? "change your drafts folder" : what;
  const to = work ? recipientOf(await getWork(tx, work)) : origin;
  const lead = ok ? text : `Drover could not ${step}. ${text}`;
  await postNotice(tx, { kind: ok ? "answer" : "failure", to, work, lead, tainted: true });
}

async function carryOut(tx: Tx, { what, origin, work }: Proposal, action: Action, isQuiet: boolean): Promise<void> {
  if (action.kind === "comment") {
    await record(
      tx,
      "effect",
      { person: origin.person.id, work },
      `A comment was sent to ${threadAt(action.address)}, on ${action.address.channel}.`,
    );
    const to = { address: action.address, audience: origin.audience };
    return postNotice(tx, { kind: "answer", to, lead: action.text, tainted: true });
  }
  const queued = { id: newId("ded"), action, what, origin, work, isQuiet, hasBegun: false };
  await tx.db.insertInto("actions").values(queued).execute();
  tx.signal("actions");
}

/** A review that a member asked for on the pull request itself is the answer at its reply address. */
function isAskedFor({ origin, start, tainted }: Work, action: Action): boolean {
  if (tainted || action.kind !== "review" || start.kind !== "pull" || start.number !== action.number) return false;
  return threadAt(origin.address) === threadAt({ ...action.on, thread: String(action.number) });
}
