// The preview gate: after homework, nothing is changed until its person has read the briefing.

import { dismiss } from "../../agent/jobs.ts";
import { remember } from "../../context/memory.ts";
import { LONGEST_MEMORY } from "../../core/memories.ts";
import type { Subject } from "../../core/messages.ts";
import { HOMEWORK, titleOfRole } from "../../core/pipelines.ts";
import type { RecordRef } from "../../core/records.ts";
import { citeRecord } from "../../core/records.ts";
import { clip, lines, listed, oneLine, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { labelOf } from "../../core/work.ts";
import { about, GO_OR_NO, openDecision, putToPerson, withdrawDecisions } from "../../decisions/decisions.ts";
import { preview } from "../../notices/density.ts";
import type { Tx } from "../../store/store.ts";
import { recipientOf } from "../../work/addressing.ts";
import { moveTo, updateWork } from "../../work/items.ts";
import { requeue } from "../../work/queue.ts";
import { isAmendment } from "../governance/guard.ts";
import { describeReviews } from "./reviews.ts";
import { turnTo, updatePipeline } from "./turning.ts";

/** A go in advance passes the gate once, unless the order goes against a record. */
export async function reachGate(tx: Tx, work: Work, briefing: string, contradicts: RecordRef[]): Promise<void> {
  await withdrawDecisions(tx, work, ["preview"]);
  await updateWork(tx, work, { brief: briefing });
  const isFirst = work.pipeline?.endings.filter(({ role }) => role === HOMEWORK).length === 1;
  if (work.go && isFirst && contradicts.length === 0) return passGate(tx, work, []);

  await dismiss(tx, work.worker, "the homework is done");
  await moveTo(tx, work, "waiting", "preview");
  const rest = work.pipeline?.stages.slice(work.pipeline.at + 1).map(({ role }) => `the ${titleOfRole(role)}`) ?? [];
  const lead = paragraphs(
    contradicts.length > 0
      ? `${labelOf(work)} goes against the accepted ${listed(contradicts.map(citeRecord))}. Go ahead all the same? That leaves the record as it is; to change it, ask for an amendment.`
      : `${labelOf(work)} is ready to begin. Go ahead with this briefing?`,
    describeReviews(work),
  );
  const who = `It goes to ${listed(rest)}, and is delivered once it has passed.`;
  const decision = await openDecision(tx, {
    ...about(work),
    number: work.number,
    subject: { kind: "preview", contradicts },
    text: paragraphs(lead, preview(briefing), who),
    options: GO_OR_NO,
  });
  const closing = `${who} Say "go ${work.number}", "no ${work.number}", or what to change.`;
  await putToPerson(tx, decision, recipientOf(work), { lead, body: briefing, closing });
}

export async function passGate(
  tx: Tx,
  work: Work,
  overridden: (Subject & { kind: "preview" })["contradicts"],
): Promise<void> {
  const briefing = work.pipeline?.endings.findLast(({ role }) => role === HOMEWORK)?.text;
  const handover = lines(
    "The briefing, which has its go, and outranks the first brief:",
    briefing,
    isAmendment(work.pipeline) &&
      "\nThis is an amendment: the record or path that its proposal names is to be changed, and the person wants that.",
    overridden.length > 0 &&
      `\nThe person knows that this goes against ${listed(overridden.map(citeRecord))}, and wants it all the same.`,
  );
  await updatePipeline(tx, work, { setbacks: 0 });
  await turnTo(tx, work, (work.pipeline?.at ?? 0) + 1, handover);
  if (work.state === "waiting") await requeue(tx, work);
}

/** So that the next briefing need not be corrected in the same way. */
export async function rememberCorrection(tx: Tx, work: Work, said: string): Promise<void> {
  if (work.waitingOn !== "preview" || work.tainted) return;
  const { audience, person } = work.origin;
  await remember(tx, {
    kind: "preference",
    text: clip(`The briefing of "${work.title}" was corrected: ${oneLine(said)}`, LONGEST_MEMORY - 1),
    repo: work.repo?.name ?? null,
    audience,
    person: person.id,
    by: `#${work.number}`,
    source: work.id,
  });
}
