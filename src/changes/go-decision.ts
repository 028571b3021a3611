// How a go is asked for. A task has one; some commits need one of their own.

import { commitMessageOf, describeChecks, describeFindings } from "../core/change-wording.ts";
import type { Revision } from "../core/changes.ts";
import { hasGo } from "../core/changes.ts";
import { newsSince } from "../core/landing.ts";
import type { Decision } from "../core/messages.ts";
import { fenced, lines, paragraphs, shortCommit } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { canDeliver, isOpen, labelOf, recipientOf } from "../core/work.ts";
import { MERGE } from "../decisions/choices.ts";
import {
  about,
  changeOffer,
  closeDecision,
  GO_OR_NO,
  howToAnswer,
  openDecision,
  openOfKind,
  putToPerson,
  unask,
} from "../decisions/decisions.ts";
import { preview } from "../notices/density.ts";
import { postNotice, type Recipient } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision, getWork } from "../store/work.ts";
import { leaveToSummary } from "../work/groups.ts";
import { kindOf } from "../work/kinds.ts";
import { clearance, isUndelivered } from "./clearance.ts";
import { showDiff, withResult } from "./diff.ts";
import { describeDownloads } from "./downloads.ts";
import { describeCautions, describeFailures, describeMisfit, describeRequestedChanges } from "./facts.ts";
import { delivery } from "./go.ts";
import { headlineOf } from "./headline.ts";
import { objectionToMerge } from "./mergers.ts";
import { describeStack } from "./stacks.ts";

interface Offer {
  /** What the go would let out, once there is something. */
  revision?: Revision;
  lead: string;
  matter: string;
}

/** Keeps the task's one go true, and puts it to the requester once the work waits for it. */
export async function refreshGo(tx: Tx, work: Work): Promise<void> {
  const offer = await offerOf(tx, work);
  const open = (await openOfKind(tx, delivery, work.id)).find(({ subject }) => !subject.commit);
  if (!offer) return open && closeDecision(tx, open);

  const { revision, lead, matter } = offer;
  const text = paragraphs(lead, preview(matter));
  const commit = revision?.commit ?? null;
  // Another commit is a new question, even where it reads the same. What only mends have changed is updated in place.
  const isMended = revision && open?.commit && newsSince(revision, [open.commit]);
  const options = revision ? optionsFor(work) : GO_OR_NO;
  if (open && open.commit !== commit && !isMended) await unask(tx, open);
  if (open && (open.text !== text || open.commit !== commit)) await changeOffer(tx, open, { text, commit, options });
  const decision =
    open ??
    (await openDecision(tx, {
      ...about(work),
      number: work.number,
      subject: delivery.subject({}),
      commit,
      text,
      options,
    }));

  if (work.change.mend) return;
  if (work.waitingOn !== "go") return unask(tx, decision);
  if (decision.askedAt || (await leaveToSummary(tx, work))) return;
  await putToPerson(tx, decision, recipientOf(work), withResult(lead, work, matter));
}

/** In place of a go that was given under a diff which has since been replaced. */
export async function showCurrent(tx: Tx, decision: Decision, to: Recipient): Promise<void> {
  if (!decision.work) return;
  const work = await getWork(tx, decision.work);
  const offer = delivery.is(decision) && !decision.subject.commit ? await offerOf(tx, work) : undefined;
  const lead = `That was no go, since the work has changed after the diff that it answers. ${offer?.lead ?? decision.text}`;
  await postNotice(tx, {
    kind: "decision",
    to,
    work: work.id,
    decision: decision.id,
    ...(offer ? withResult(lead, work, offer.matter) : { lead }),
    closing: howToAnswer(decision),
  });
}

/** Nothing unless it needs the ordinary go. */
async function offerOf(tx: Tx, work: Work): Promise<Offer | undefined> {
  const { change, tainted, result } = work;
  if (!isOpen(work) || !canDeliver(work) || hasGo(change)) return undefined;
  if ((await kindOf(tx, work).asksForGo?.(tx, work)) === false) return undefined;
  const question = `Deliver ${labelOf(work)} as ${formOf(work)}`;
  const revision = await currentRevision(tx, work);
  if (
    revision &&
    isUndelivered(change, revision) &&
    clearance(change.approvals, revision, tainted).verdict === "needs-go"
  )
    return {
      revision,
      ...(await wordOffer(tx, work, revision, `${question}?`, showDiff(revision.diff, revision.isCut))),
    };
  return result === null ? { lead: `${question} once its checks pass?`, matter: "" } : undefined;
}

/** A go on one commit is a decision of its own, so that it cannot come to mean another commit while it is being read. */
export async function askForGoOnCommit(tx: Tx, work: Work, revision: Revision, reason: string): Promise<void> {
  const { commit } = revision;
  const question = `Deliver commit ${shortCommit(commit)} of ${labelOf(work)}? It needs a go of its own, because ${reason}.`;
  const { lead, matter } = await wordOffer(tx, work, revision, question, matterOf(work, revision));
  const text = paragraphs(lead, preview(matter));
  const decision = await openDecision(tx, {
    ...about(work),
    subject: delivery.subject({ commit }),
    commit,
    text,
    options: optionsFor(work),
  });
  // The notice that ends its `merge` asks, and shows only what is new.
  if (work.change.merging?.setback?.why === "resolved" || (await leaveToSummary(tx, work))) return;
  await putToPerson(tx, decision, recipientOf(work), withResult(lead, work, matter));
}

/** All that a go on one commit lets out. */
export function matterOf({ repo, change: { description } }: Work, revision: Revision): string {
  return paragraphs(
    showDiff(revision.diff, revision.isCut),
    repo?.forge &&
      description &&
      lines("Its pull request will say:", fenced(paragraphs(commitMessageOf(description), description.body))),
  );
}

/** `merge` is put before those who may say it. */
function optionsFor(work: Work): string[] {
  return objectionToMerge(work, work.origin.person) ? GO_OR_NO : [...GO_OR_NO, MERGE];
}

/** What the headline has no room for follows the change. */
async function wordOffer(tx: Tx, work: Work, revision: Revision, question: string, change: string): Promise<Offer> {
  const { checks, findings, stat, diff } = revision;
  const headline = headlineOf(question, revision, work.tainted);
  const lead = paragraphs(
    headline.text,
    describeChecks(checks),
    describeFailures(work, checks),
    fenced(stat, "diffstat"),
    await describeStack(tx, work),
    describeCautions(work.change, diff),
    describeMisfit(work),
    describeRequestedChanges(work.change.pull),
    await describeDownloads(tx, work),
  );
  return { lead, matter: paragraphs(change, !headline.isWhole && describeFindings(findings)) };
}

function formOf({ repo, change: { pull } }: Work): string {
  if (pull?.state === "open") return `commits on ${pull.url}`;
  return repo?.forge ? "a pull request" : "a branch";
}
