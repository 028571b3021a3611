// The end of a stage: code hands over to the next, goes back, waits at the preview gate, or finishes.

import { applyToChange } from "../../changes/writer.ts";
import { describeStakes } from "../../core/change-wording.ts";
import { revisionOf } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import type { RecordRef } from "../../core/records.ts";
import { clipMiddle, lines, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { endWork, failWork } from "../../work/ending.ts";
import { gather, recordsOf } from "../../work/hooks.ts";
import type { Reported } from "../../work/kinds.ts";
import { applyToWork } from "../../work/writer.ts";
import { ARCHITECT, CRITIC, HOMEWORK } from "./definitions.ts";
import { describeReviews } from "./endings.ts";
import { reachGate } from "./preview.ts";
import type { Pipeline } from "./state.ts";
import { pipelineOf, stageOf, titleOfRole, updatePipeline } from "./state.ts";
import { stageBefore, turnTo } from "./turning.ts";
import { askForReview } from "./weighing.ts";

const MOST_SETBACKS = 2;
const HANDED_OVER_CHARACTERS = 12_000;

/** A stage that writes ends through the check behind `done`. Any other ends here. */
export async function takeStageReport(
  tx: Tx,
  work: Work,
  { kind, text, stakes, contradicts = [] }: Reported,
): Promise<string | undefined> {
  if (kind !== "failed" && kind !== "done" && kind !== "answer") return undefined;
  const { role, writes } = stageOf(await pipelineOf(tx, work));
  if (kind === "failed") await failStage(tx, work, text);
  else if (writes) {
    if (kind === "done") await askForReview(tx, work);
    return undefined;
  } else {
    if (!stakes && (role === ARCHITECT || role === HOMEWORK))
      throw new Refusal("invalid", "Give `stakes` too: what is being decided, the alternative, and what could break.");
    const records = await recordsNamed(tx, work, contradicts);
    await applyToWork(tx, work, { type: "reported", isChecked: false });
    await passStage(tx, work, paragraphs(stakes && describeStakes(stakes), text), records);
  }
  return "Reported. Your stage has ended.";
}

/** `contradicts` are the records that homework has found the order to go against. */
export async function passStage(tx: Tx, work: Work, text: string, contradicts: RecordRef[] = []): Promise<void> {
  const { pipeline, role, handover } = await recordEnding(tx, work, true, text);
  if (role === HOMEWORK) return reachGate(tx, work, text, contradicts);
  await (pipeline.at + 1 < pipeline.stages.length ? turnTo(tx, work, pipeline.at + 1, handover) : finish(tx, work));
}

async function failStage(tx: Tx, work: Work, text: string): Promise<void> {
  await applyToWork(tx, work, { type: "reported", isChecked: false });
  const { pipeline, role, handover } = await recordEnding(tx, work, false, text);
  if (pipeline.at > 0 && pipeline.setbacks < MOST_SETBACKS) {
    await updatePipeline(tx, work, { setbacks: pipeline.setbacks + 1 });
    await applyToChange(tx, work, { type: "outdated" });
    return turnTo(tx, work, stageBefore(pipeline), handover);
  }
  // A proposal that has not survived is still an answer.
  if (role === CRITIC && work.intent === "think") return finish(tx, work);
  const again = `The ${titleOfRole(role)} still fails it, after it went back ${MOST_SETBACKS} times: ${text}`;
  await failWork(tx, work, pipeline.at > 0 ? again : text);
}

async function recordsNamed(tx: Tx, work: Work, paths: string[]): Promise<RecordRef[]> {
  const records = await recordsOf(tx, work);
  const unknown = paths.find((path) => !records.some((record) => record.path === path));
  if (unknown)
    throw new Refusal("invalid", `${unknown} is no record that is in force. Give its whole path, as it was listed.`);
  return records.filter(({ path }) => paths.includes(path)).map(({ path, title }) => ({ path, title }));
}

async function recordEnding(
  tx: Tx,
  work: Work,
  passed: boolean,
  text: string,
): Promise<{ pipeline: Pipeline; role: string; handover: string }> {
  const before = await pipelineOf(tx, work);
  const { role, writes } = stageOf(before);
  const pipeline = await updatePipeline(tx, work, {
    endings: [...before.endings, { role, passed, text }],
    ...(passed && writes && { commit: revisionOf(work.change)?.commit || null }),
  });
  const heading = `From the ${titleOfRole(role)}, whose stage ${passed ? "is done" : "has FAILED the work, and sends it back"}:`;
  return { pipeline, role, handover: lines(heading, clipMiddle(text, HANDED_OVER_CHARACTERS)) };
}

/** Its result is its maker's last word. What the others found is added by code. */
async function finish(tx: Tx, work: Work): Promise<void> {
  const pipeline = await updatePipeline(tx, work, { isOver: true });
  const { stages, endings } = pipeline;
  const maker = stages.findLast(({ writes }) => writes) ?? stages.findLast(({ role }) => role !== CRITIC);
  const result = endings.findLast(({ role }) => role === maker?.role)?.text ?? "";
  await applyToWork(tx, work, { type: "finished", result });
  if (work.intent === "execute") return;
  const proposal = { text: result, edition: String(endings.length) };
  const isReviewed = stages.some(({ role }) => role === CRITIC);
  const offers = isReviewed ? await gather(tx, (hooks) => hooks.onProposal?.(tx, work, proposal)) : [];
  await endWork(tx, work, { kind: "answer", text: result, facts: lines(describeReviews(pipeline), ...offers) || null });
}
