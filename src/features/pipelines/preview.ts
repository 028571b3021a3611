// The preview gate: after homework, nothing is changed until its person has read the briefing.

import { dismiss } from "../../agent/jobs.ts";
import { giveGo } from "../../changes/go.ts";
import { remember } from "../../context/memory.ts";
import { hasGo } from "../../core/changes.ts";
import { LONGEST_MEMORY } from "../../core/memories.ts";
import type { Decision } from "../../core/messages.ts";
import type { RecordRef } from "../../core/records.ts";
import { citeRecord } from "../../core/records.ts";
import { clip, lines, listed, oneLine, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { labelOf, recipientOf } from "../../core/work.ts";
import { about, GO_OR_NO, openDecision, putToPerson, withdrawKind, workOfDecision } from "../../decisions/decisions.ts";
import { decisionKind, plainReceipt } from "../../decisions/kinds.ts";
import { preview } from "../../notices/density.ts";
import { stopOne } from "../../requests/controls.ts";
import type { Tx } from "../../store/store.ts";
import { notify, recordsOf } from "../../work/hooks.ts";
import { kindOf } from "../../work/kinds.ts";
import { requeue } from "../../work/queue.ts";
import { takeAsCorrection } from "../../work/steer.ts";
import { applyToWork, rewordWork } from "../../work/writer.ts";
import { HOMEWORK } from "./definitions.ts";
import { describeReviews, survivingProposal } from "./endings.ts";
import { isBeforePreview, pipelineOf, titleOfRole, updatePipeline } from "./state.ts";
import { turnTo } from "./turning.ts";

/** Its go is the work's one go. Before the homework is done, a go skips the preview. */
export const previewGo = decisionKind<{ contradicts: RecordRef[] }>({
  name: "preview",
  mayAnswer: "person-or-owner",
  withdrawnWhen: ["corrected", "ended"],
  holds: "no-words",
  takesPraise: true,
  onWords: takeAsCorrection,
  async onAnswer(tx, decision, choice, by) {
    const [work, { contradicts }] = [await workOfDecision(tx, decision), decision.subject];
    if (choice === "no") return stopOne(tx, work, by);
    const isAtGate = work.waitingOn === "preview";
    const note =
      contradicts.length > 0
        ? `It was let go against ${listed(contradicts.map(citeRecord))}.`
        : !isAtGate && "Its preview was skipped.";
    await notify(tx, (hooks) =>
      hooks.onGo?.(tx, work, note ? { how: "override", by: by.id, note } : { how: "approval", by: by.id }),
    );
    await giveGo(tx, work, { scope: "task" });
    if (isAtGate) await passGate(tx, work, contradicts);
    return plainReceipt(`Go for ${labelOf(work)}.`);
  },
});

/** For the briefing of work that begins with homework. If its person is in a hurry, Drover pushes back once. */
export async function describePreview(tx: Tx, work: Work): Promise<{ text: string; decision?: Decision } | undefined> {
  const pipeline = await pipelineOf(tx, work);
  if (!isBeforePreview(pipeline)) return undefined;
  if (!pipeline.isHurried)
    return { text: "It starts with homework, and you get its briefing before anything is changed." };
  const decision = await openDecision(tx, {
    ...about(work),
    number: work.number,
    subject: previewGo.subject({ contradicts: [] }),
    text: `Skip the preview of ${labelOf(work)}, and deliver it once it has passed?`,
    options: GO_OR_NO,
  });
  const reason = (await recordsOf(tx, work)).some(({ isTouched }) => isTouched)
    ? "it may go against a decision of the team's"
    : "a wrong assumption would waste all its stages";
  return {
    decision,
    text: `It is worth its preview: ${reason}. To skip that all the same, say "go ${decision.number}".`,
  };
}

/** A go in advance, or the go on its plan, passes the gate once, unless the order goes against a record. */
export async function reachGate(tx: Tx, work: Work, briefing: string, contradicts: RecordRef[]): Promise<void> {
  await withdrawKind(tx, previewGo, work.id);
  const pipeline = await pipelineOf(tx, work);
  await rewordWork(tx, work, { brief: briefing });
  const isFirst = pipeline.endings.filter(({ role }) => role === HOMEWORK).length === 1;
  if ((hasGo(work.change) || work.plan) && isFirst && contradicts.length === 0) return passGate(tx, work, []);

  await dismiss(tx, work.worker, "the homework is done");
  await applyToWork(tx, work, { type: "blocked", on: "preview" });
  const rest = pipeline.stages.slice(pipeline.at + 1).map(({ role }) => `the ${titleOfRole(role)}`);
  const lead = paragraphs(
    contradicts.length > 0
      ? `${labelOf(work)} goes against the accepted ${listed(contradicts.map(citeRecord))}. Go ahead all the same? That leaves the record as it is; to change it, ask for an amendment.`
      : `${labelOf(work)} is ready to begin. Go ahead with this briefing?`,
    describeReviews(pipeline),
  );
  const who = `It goes to ${listed(rest)}, and is delivered once it has passed.`;
  const decision = await openDecision(tx, {
    ...about(work),
    number: work.number,
    subject: previewGo.subject({ contradicts }),
    text: paragraphs(lead, preview(briefing), who),
    options: GO_OR_NO,
  });
  const closing = `${who} Say "go ${work.number}", "no ${work.number}", or what to change.`;
  await putToPerson(tx, decision, recipientOf(work), { lead, body: briefing, closing });
}

async function passGate(tx: Tx, work: Work, overridden: RecordRef[]): Promise<void> {
  const pipeline = await pipelineOf(tx, work);
  const briefing = pipeline.endings.findLast(({ role }) => role === HOMEWORK)?.text;
  const handover = lines(
    "The briefing, which has its go, and outranks the first brief:",
    briefing,
    survivingProposal(pipeline) !== undefined &&
      "\nThis is an amendment: the record or path that its proposal names is to be changed, and the person wants that.",
    overridden.length > 0 &&
      `\nThe person knows that this goes against ${listed(overridden.map(citeRecord))}, and wants it all the same.`,
  );
  await updatePipeline(tx, work, { setbacks: 0 });
  await turnTo(tx, work, pipeline.at + 1, handover);
  if (work.state === "waiting") await requeue(tx, work);
}

/** So that the next briefing need not be corrected in the same way. */
export async function rememberCorrection(tx: Tx, work: Work, said: string): Promise<void> {
  if (work.waitingOn !== "preview" || work.tainted || kindOf(tx, work).hasTasks) return;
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
