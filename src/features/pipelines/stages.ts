// The end of a stage: code hands over to the next, goes back, waits at the preview gate, or finishes.

import { advanceDelivery } from "../../changes/delivery.ts";
import type { Pipeline } from "../../core/pipelines.ts";
import { CRITIC, HOMEWORK, stageOf, titleOfRole } from "../../core/pipelines.ts";
import type { RecordRef } from "../../core/records.ts";
import { clipMiddle, lines } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { endWork, failWork } from "../../work/ending.ts";
import { updateWork } from "../../work/items.ts";
import { offerLessonOnProposal } from "../lessons/offers.ts";
import { reachGate } from "./preview.ts";
import { describeReviews } from "./reviews.ts";
import { stageBefore, turnTo, updatePipeline } from "./turning.ts";

const MOST_SETBACKS = 2;
const HANDED_OVER_CHARACTERS = 12_000;

/** `contradicts` are the records that homework has found the order to go against. */
export async function passStage(tx: Tx, work: Work, text: string, contradicts: RecordRef[] = []): Promise<void> {
  const { pipeline, role, handover } = await recordEnding(tx, work, true, text);
  if (stageOf(work)?.writes) await updatePipeline(tx, work, { commit: work.submission?.commit || null });
  if (role === HOMEWORK) return reachGate(tx, work, text, contradicts);
  if (pipeline.at + 1 < pipeline.stages.length) {
    await updateWork(tx, work, { result: null });
    return turnTo(tx, work, pipeline.at + 1, handover);
  }
  await finish(tx, work, pipeline);
}

export async function failStage(tx: Tx, work: Work, text: string): Promise<void> {
  const { pipeline, role, handover } = await recordEnding(tx, work, false, text);
  if (pipeline.at > 0 && pipeline.setbacks < MOST_SETBACKS) {
    await updatePipeline(tx, work, { setbacks: pipeline.setbacks + 1 });
    await updateWork(tx, work, { submission: null });
    return turnTo(tx, work, stageBefore(pipeline), handover);
  }
  // A proposal that has not survived is still an answer.
  if (role === CRITIC && work.intent === "think") return finish(tx, work, pipeline);
  await failWork(
    tx,
    work,
    pipeline.at > 0
      ? `The ${titleOfRole(role)} still fails it, after it went back ${MOST_SETBACKS} times: ${text}`
      : text,
  );
}

async function recordEnding(
  tx: Tx,
  work: Work,
  passed: boolean,
  text: string,
): Promise<{ pipeline: Pipeline; role: string; handover: string }> {
  const role = stageOf(work)?.role;
  if (!work.pipeline || !role) throw new Error(`${work.id} has no pipeline`);
  await updatePipeline(tx, work, { endings: [...work.pipeline.endings, { role, passed, text }] });
  await updateWork(tx, work, { question: null });
  const heading = `From the ${titleOfRole(role)}, whose stage ${passed ? "is done" : "has FAILED the work, and sends it back"}:`;
  return { pipeline: work.pipeline, role, handover: lines(heading, clipMiddle(text, HANDED_OVER_CHARACTERS)) };
}

/** Its result is its maker's last word. What the others found is added by code. */
async function finish(tx: Tx, work: Work, { stages, endings }: Pipeline): Promise<void> {
  const maker = stages.findLast(({ writes }) => writes) ?? stages.findLast(({ role }) => role !== CRITIC);
  const result = endings.findLast(({ role }) => role === maker?.role)?.text ?? "";
  await updatePipeline(tx, work, { isOver: true });
  await updateWork(tx, work, { result });
  if (work.intent === "execute") return advanceDelivery(tx, work);
  const offer = stages.some(({ role }) => role === CRITIC) ? await offerLessonOnProposal(tx, work, result) : undefined;
  await endWork(tx, work, { kind: "answer", text: result, facts: lines(describeReviews(work), offer) || null });
}
