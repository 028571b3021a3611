// A deed's way from its proposal, through the go on its exact words, to the news of how it went.

import type { Deed, Proposal, QueuedDeed } from "../../core/deeds.ts";
import { isPersonal } from "../../core/deeds.ts";
import { Refusal } from "../../core/errors.ts";
import { isSpeculative } from "../../core/guesses.ts";
import { newId } from "../../core/ids.ts";
import type { JobResult } from "../../core/jobs.ts";
import { threadAt } from "../../core/messages.ts";
import { fenced, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { labelOf } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import type { Tx } from "../../store/store.ts";
import { recipientOf } from "../addressing.ts";
import { record } from "../audit.ts";
import { settleGuess, takeUp, updateGuess } from "../guesses/marks.ts";
import { getWork } from "../items.ts";
import { tellWorker } from "../steering/telling.ts";
import { GO_OR_NO, openDecision, openDecisions, putToPerson } from "./decisions.ts";

const MAX_OPEN = 10;

/** `words` are all that it will say. Returns what to tell the model. */
export async function proposeDeed(tx: Tx, proposal: Proposal, words?: string): Promise<string> {
  const { deed, what, origin } = proposal;
  const work = proposal.work && (await getWork(tx, proposal.work));
  if (work && isSpeculative(work)) {
    if (work.intent !== "think" || !isPersonal(deed))
      throw new Refusal("forbidden", "Nobody has asked for this task, so it cannot do that.");
    await updateGuess(tx, work, { deed: { ...proposal, words } });
    return "It is kept, in place of any earlier draft, and is put to the person with your `answer`.";
  }
  if (work && isAskedFor(work, deed)) {
    await carryOut(tx, proposal, deed, true);
    return "It is being posted, since it was asked for there. End with a short `answer`.";
  }
  const open = await openDecisions(tx, { kinds: ["deed"] });
  if (open.filter((each) => each.work === proposal.work && each.person === origin.person.id).length >= MAX_OPEN)
    throw new Refusal("conflict", `${MAX_OPEN} of these wait for a go already. Tell the person the rest in words.`);

  const lead = work ? `${labelOf(work)} wants to ${what}. Let it?` : `Shall I ${what}?`;
  const body = words && fenced(words);
  const decision = await openDecision(tx, {
    work: proposal.work,
    person: origin.person.id,
    audience: origin.audience,
    subject: { kind: "deed", ...proposal },
    text: paragraphs(lead, body),
    options: GO_OR_NO,
  });
  await putToPerson(tx, decision, work ? recipientOf(work) : origin, { lead, body, tainted: true });
  if (deed.kind === "email") await carryOut(tx, proposal, { ...deed, kind: "save-draft" }, true);
  return "The person has been asked. Code does it after their go, even if you have ended by then, so do not wait.";
}

export async function answerDeed(tx: Tx, proposal: Proposal, isGo: boolean): Promise<string> {
  const { deed, what } = proposal;
  const work = proposal.work && (await getWork(tx, proposal.work));
  // A guess has touched nothing so far, not even the drafts folder.
  const hasDraft = !work || !isSpeculative(work);
  if (deed.kind === "email" && isGo !== hasDraft)
    await carryOut(tx, proposal, { ...deed, kind: isGo ? "save-draft" : "discard-draft" }, true);
  if (isGo) await carryOut(tx, proposal, deed, false);
  if (work) {
    await (isGo ? takeUp(tx, work) : settleGuess(tx, work, "dismissed"));
    await tellWorker(tx, work, `The person said ${isGo ? "go" : "no"} to your request to ${what}.`, "ride");
  }
  return isGo ? `Drover will now ${what}.` : "Nothing was sent.";
}

export function queuedDeeds({ db }: Tx): Promise<QueuedDeed[]> {
  return db.selectFrom("deeds").selectAll().orderBy("seq").execute();
}

export async function markBegun({ db }: Tx, { id }: QueuedDeed, hasBegun: boolean): Promise<void> {
  await db.updateTable("deeds").set({ hasBegun }).where("id", "=", id).execute();
}

export async function finishDeed(tx: Tx, queued: QueuedDeed, { ok, text }: JobResult): Promise<void> {
  const { id, deed, what, origin, work, isQuiet } = queued;
  await tx.db.deleteFrom("deeds").where("id", "=", id).execute();
  await record(
    tx,
    "effect",
    { person: origin.person.id, work },
    `The deed ${id} (${deed.kind}) ${ok ? "was done" : "failed"}.`,
  );
  if (ok && isQuiet) return;
  const step = deed.kind === "save-draft" || deed.kind === "discard-draft" ? "change your drafts folder" : what;
  const to = work ? recipientOf(await getWork(tx, work)) : origin;
  const lead = ok ? text : `Drover could not ${step}. ${text}`;
  await postNotice(tx, { kind: ok ? "answer" : "failure", to, work, lead, tainted: true });
}

async function carryOut(tx: Tx, { what, origin, work }: Proposal, deed: Deed, isQuiet: boolean): Promise<void> {
  if (deed.kind === "comment") {
    await record(
      tx,
      "effect",
      { person: origin.person.id, work },
      `A comment was sent to ${threadAt(deed.address)}, on ${deed.address.channel}.`,
    );
    const to = { address: deed.address, audience: origin.audience };
    return postNotice(tx, { kind: "answer", to, lead: deed.text, tainted: true });
  }
  const queued = { id: newId("ded"), deed, what, origin, work, isQuiet, hasBegun: false };
  await tx.db.insertInto("deeds").values(queued).execute();
  tx.signal("deeds");
}

/** A review that a member asked for on the pull request itself is the answer at its reply address. */
function isAskedFor({ origin, start, tainted }: Work, deed: Deed): boolean {
  if (tainted || deed.kind !== "review" || start.kind !== "pull" || start.number !== deed.number) return false;
  return threadAt(origin.address) === threadAt({ ...deed.on, thread: String(deed.number) });
}
