// How a go is asked for. A request has one, however many repositories it spans; some commits need one of their own.

import { isSpeculative } from "../core/guesses.ts";
import type { Decision } from "../core/messages.ts";
import { isBeforePreview } from "../core/pipelines.ts";
import { fenced, lines, listed, paragraphs, shortCommit } from "../core/text.ts";
import type { Submission, Work } from "../core/work.ts";
import { commitMessageOf, isOpen, labelOf } from "../core/work.ts";
import {
  about,
  closeDecision,
  GO_OR_NO,
  howToAnswer,
  openDecision,
  openDecisions,
  putToPerson,
  rewordDecision,
  unask,
  withdrawDecisions,
} from "../decisions/decisions.ts";
import { preview } from "../notices/density.ts";
import { postNotice, type Recipient } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { recipientOf } from "../work/addressing.ts";
import { getWork, groupOf } from "../work/items.ts";
import { canDeliver, clearance, isUndelivered } from "./clearance.ts";
import { showDiff, withResult } from "./diff.ts";
import { describeCautions, describeChecks, describeOldFailures } from "./facts.ts";

/** Keeps the request's one go true to its work items, and puts it to the requester once all of them wait for it. */
export async function refreshGo(tx: Tx, work: Work): Promise<void> {
  const group = await groupOf(tx, work);
  const asking = group.filter(needsOrdinaryGo);
  const [first] = asking;
  const open = (await openDecisions(tx, { work: work.group, kinds: ["delivery"] })).find((each) => !commitOf(each));
  if (!first) return open && closeDecision(tx, open);

  const { lead, diff, results } = offerOf(asking);
  const text = paragraphs(lead, preview(diff));
  const [leader = first] = group;
  if (open && open.text !== text) await rewordDecision(tx, open, text);
  const decision =
    open ??
    (await openDecision(tx, {
      ...about(leader),
      number: leader.number,
      subject: { kind: "delivery" },
      text,
      options: GO_OR_NO,
    }));

  if (asking.some(({ waitingOn }) => waitingOn !== "go")) return unask(tx, decision);
  if (decision.askedAt) return;
  await putToPerson(tx, decision, recipientOf(first), withResult(lead, results, diff));
}

/** In place of a go that was given under a diff which has since been replaced. */
export async function showCurrent(tx: Tx, decision: Decision, to: Recipient): Promise<void> {
  if (!decision.work) return;
  const group = await groupOf(tx, await getWork(tx, decision.work));
  const { lead, diff, results } = offerOf(group.filter(needsOrdinaryGo));
  await postNotice(tx, {
    kind: "decision",
    to,
    work: decision.work,
    decision: decision.id,
    ...withResult(`That was no go, since the work has changed after the diff that it answers. ${lead}`, results, diff),
    closing: howToAnswer(decision),
  });
}

function offerOf(asking: Work[]): { lead: string; diff: string; results: string } {
  const shown = asking.filter(hasSomethingToShow);
  const question = `Deliver ${listed(asking.map(labelOf))} as ${formOf(asking)}`;
  const lead =
    shown.length > 0 ? `${question}? ${factsOf(shown, asking.length > 1)}` : `${question} once its checks pass?`;
  const diff = paragraphs(...shown.map(({ submission }) => showDiff(submission.diff)));
  return { lead, diff, results: paragraphs(...asking.map(({ result }) => result)) };
}

/** A go on one commit is a decision of its own, so that it cannot come to mean another commit while it is being read. */
export async function askForGoOnCommit(tx: Tx, work: Checked, reason: string): Promise<void> {
  const { commit } = work.submission;
  const lead = `Deliver commit ${shortCommit(commit)} of ${labelOf(work)}? It needs a go of its own, because ${reason}. ${factsOf([work], false)}`;
  const matter = matterOf(work);
  const text = paragraphs(lead, preview(matter));
  const decision = await openDecision(tx, {
    ...about(work),
    subject: { kind: "delivery", commit },
    text,
    options: GO_OR_NO,
  });
  await putToPerson(tx, decision, recipientOf(work), withResult(lead, work.result, matter));
}

/** All that a go on one commit lets out. */
export function matterOf({ repo, description, submission }: Checked): string {
  return paragraphs(
    showDiff(submission.diff),
    repo?.forge &&
      description &&
      lines("Its pull request will say:", fenced(paragraphs(commitMessageOf(description), description.body))),
  );
}

/** For work that has changed course or ended: what was asked about its last commit no longer holds. */
export async function askAfresh(tx: Tx, work: Work): Promise<void> {
  for (const decision of await openDecisions(tx, { work: work.id, kinds: ["delivery"] })) {
    if (commitOf(decision)) await closeDecision(tx, decision);
  }
  await withdrawDecisions(tx, work, ["preview", "ratification"]);
  await refreshGo(tx, work);
}

export type Checked = Work & { submission: Submission };

function needsOrdinaryGo(work: Work): boolean {
  if (!isOpen(work) || !canDeliver(work) || work.go || isSpeculative(work) || isBeforePreview(work)) return false;
  return work.result === null || hasSomethingToShow(work);
}

function hasSomethingToShow(work: Work): work is Checked {
  const { submission } = work;
  return submission !== null && isUndelivered(work, submission) && clearance(work, submission).verdict === "needs-go";
}

function factsOf(items: Checked[], namesRepos: boolean): string {
  return paragraphs(
    ...items.flatMap(({ submission: { checks, stat, diff }, ...work }) => [
      `${namesRepos ? `In ${work.repo?.name}: ` : ""}${describeChecks(checks)}`,
      describeOldFailures(work, checks),
      fenced(stat),
      describeCautions(work, diff),
    ]),
  );
}

function commitOf({ subject }: Decision): string | undefined {
  return subject.kind === "delivery" ? subject.commit : undefined;
}

function formOf(items: Work[]): string {
  const noun = items.some(({ repo }) => repo?.forge)
    ? ["pull request", "linked pull requests"]
    : ["branch", "branches"];
  if (items.length > 1) return `${noun[1]}`;
  return items[0]?.pull?.state === "open" ? `commits on ${items[0].pull.url}` : `a ${noun[0]}`;
}
