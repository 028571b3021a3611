// How a go is asked for. A request has one, however many repositories it spans; some commits need one of their own.

import { commitMessageOf, describeChecks, describeFindings } from "../core/change-wording.ts";
import type { Revision } from "../core/changes.ts";
import { hasGo } from "../core/changes.ts";
import { newsSince } from "../core/landing.ts";
import type { Decision } from "../core/messages.ts";
import { fenced, lines, listed, paragraphs, shortCommit } from "../core/text.ts";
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
import { groupOf } from "../work/items.ts";
import { kindOf } from "../work/kinds.ts";
import { clearance, isUndelivered } from "./clearance.ts";
import { showDiff, withResult } from "./diff.ts";
import { describeDownloads } from "./downloads.ts";
import { describeCautions, describeFailures, describeMisfit } from "./facts.ts";
import { delivery } from "./go.ts";
import { objectionToMerge } from "./mergers.ts";

interface Asking {
  work: Work;
  /** What the go would let out, once there is something. */
  revision?: Revision;
  downloads?: string;
}

/** Keeps the request's one go true to its work items, and puts it to the requester once all of them wait for it. */
export async function refreshGo(tx: Tx, work: Work): Promise<void> {
  const group = await groupOf(tx, work);
  const asking = await askingIn(tx, group);
  const first = asking[0]?.work;
  const open = (await openOfKind(tx, delivery, work.group)).find(({ subject }) => !subject.commit);
  if (!first) return open && closeDecision(tx, open);

  const { lead, diff, results } = offerOf(asking);
  const text = paragraphs(lead, preview(diff));
  const [oldest = first] = group;
  const commit = asking.flatMap(({ revision }) => revision?.commit ?? []).join("+") || null;
  // Another commit is a new question, even where it reads the same.
  // What only mends have changed is updated in place.
  const shown = open?.commit?.split("+") ?? [];
  const isMended = asking.every(({ revision }) => revision && newsSince(revision, shown));
  const options = optionsFor(commit ? asking.map(({ work }) => work) : []);
  if (open && open.commit !== commit && !isMended) await unask(tx, open);
  if (open && (open.text !== text || open.commit !== commit)) await changeOffer(tx, open, { text, commit, options });
  const decision =
    open ??
    (await openDecision(tx, {
      ...about(oldest),
      number: oldest.number,
      subject: delivery.subject({}),
      commit,
      text,
      options,
    }));

  if (asking.some(({ work }) => work.change.mend)) return;
  if (asking.some(({ work }) => work.waitingOn !== "go")) return unask(tx, decision);
  if (decision.askedAt) return;
  await putToPerson(tx, decision, recipientOf(first), withResult(lead, results, diff));
}

/** In place of a go that was given under a diff which has since been replaced. */
export async function showCurrent(tx: Tx, decision: Decision, to: Recipient): Promise<void> {
  if (!decision.work) return;
  const group = await groupOf(tx, await getWork(tx, decision.work));
  const isOrdinary = delivery.is(decision) && !decision.subject.commit;
  const { lead, diff, results } = isOrdinary
    ? offerOf(await askingIn(tx, group))
    : { lead: decision.text, diff: "", results: "" };
  await postNotice(tx, {
    kind: "decision",
    to,
    work: decision.work,
    decision: decision.id,
    ...withResult(`That was no go, since the work has changed after the diff that it answers. ${lead}`, results, diff),
    closing: howToAnswer(decision),
  });
}

function offerOf(asking: Asking[]): { lead: string; diff: string; results: string } {
  const items = asking.map(({ work }) => work);
  const shown = asking.flatMap(({ revision, ...rest }) => (revision ? { ...rest, revision } : []));
  const question = `Deliver ${listed(items.map(labelOf))} as ${formOf(items)}`;
  const lead =
    shown.length > 0 ? `${question}? ${factsOf(shown, asking.length > 1)}` : `${question} once its checks pass?`;
  const diff = paragraphs(...shown.map(({ revision }) => showDiff(revision.diff)));
  return { lead, diff, results: paragraphs(...items.map(({ result }) => result)) };
}

/** A go on one commit is a decision of its own, so that it cannot come to mean another commit while it is being read. */
export async function askForGoOnCommit(tx: Tx, work: Work, revision: Revision, reason: string): Promise<void> {
  const { commit } = revision;
  const downloads = await describeDownloads(tx, work);
  const lead = `Deliver commit ${shortCommit(commit)} of ${labelOf(work)}? It needs a go of its own, because ${reason}. ${factsOf([{ work, revision, downloads }], false)}`;
  const matter = matterOf(work, revision);
  const text = paragraphs(lead, preview(matter));
  const decision = await openDecision(tx, {
    ...about(work),
    subject: delivery.subject({ commit }),
    commit,
    text,
    options: optionsFor([work]),
  });
  // The notice that ends its `merge` asks, and shows only what is new.
  if (work.change.merging?.setback?.why === "resolved") return;
  await putToPerson(tx, decision, recipientOf(work), withResult(lead, work.result, matter));
}

/** All that a go on one commit lets out. */
export function matterOf({ repo, change: { description } }: Work, revision: Revision): string {
  return paragraphs(
    showDiff(revision.diff),
    repo?.forge &&
      description &&
      lines("Its pull request will say:", fenced(paragraphs(commitMessageOf(description), description.body))),
  );
}

/** `merge` is put before those who may say it. */
function optionsFor(items: Work[]): string[] {
  const mayMerge = items.length > 0 && items.every((work) => !objectionToMerge(work, work.origin.person));
  return mayMerge ? [...GO_OR_NO, MERGE] : GO_OR_NO;
}

/** Those that need the ordinary go. */
async function askingIn(tx: Tx, group: Work[]): Promise<Asking[]> {
  const asking: Asking[] = [];
  for (const work of group) {
    const { change, tainted, result } = work;
    if (!isOpen(work) || !canDeliver(work) || hasGo(change)) continue;
    if ((await kindOf(tx, work).asksForGo?.(tx, work)) === false) continue;
    const revision = await currentRevision(tx, work);
    const isToShow =
      revision &&
      isUndelivered(change, revision) &&
      clearance(change.approvals, revision, tainted).verdict === "needs-go";
    if (isToShow) asking.push({ work, revision, downloads: await describeDownloads(tx, work) });
    else if (result === null) asking.push({ work });
  }
  return asking;
}

function factsOf(items: (Asking & { revision: Revision })[], namesRepos: boolean): string {
  return paragraphs(
    ...items.flatMap(({ work, downloads, revision: { checks, findings, stat, diff } }) => [
      `${namesRepos ? `In ${work.repo?.name}: ` : ""}${describeChecks(checks)}`,
      describeFailures(work, checks),
      fenced(stat, "diffstat"),
      describeFindings(findings),
      describeCautions(work.change, diff),
      describeMisfit(work),
      downloads,
    ]),
  );
}

function formOf(items: Work[]): string {
  const noun = items.some(({ repo }) => repo?.forge)
    ? ["pull request", "linked pull requests"]
    : ["branch", "branches"];
  if (items.length > 1) return `${noun[1]}`;
  const pull = items[0]?.change.pull;
  return pull?.state === "open" ? `commits on ${pull.url}` : `a ${noun[0]}`;
}
