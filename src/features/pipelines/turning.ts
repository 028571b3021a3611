// A pipeline's Worker is one agent. At each stage it takes another role, and starts from its orders alone.

import { getAgent, updateAgent } from "../../agent/agents.ts";
import { dropResults, post } from "../../agent/mailbox.ts";
import { closeSummaries } from "../../agent/summaries.ts";
import { keepOnlyOrders, skipCalls } from "../../agent/transcript.ts";
import type { Mail } from "../../core/agents.ts";
import { revisionOf } from "../../core/changes.ts";
import { isId } from "../../core/ids.ts";
import { paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { requeue } from "../../work/queue.ts";
import { tellWorker } from "../../work/telling.ts";
import { applyToWork } from "../../work/writer.ts";
import type { PipelineDefinition, Stage } from "./definitions.ts";
import { GOVERNOR, HOMEWORK } from "./definitions.ts";
import type { Pipeline } from "./state.ts";
import { isUnfinished, pipelineOf, stageOf, titleOfRole, updatePipeline } from "./state.ts";

/** A change in several stages begins with homework. */
export function beginPipeline(
  { name, stages: defined }: PipelineDefinition,
  isHurried: boolean,
  independence?: string,
): Pipeline {
  const stages = defined.length > 1 ? withHomework(defined) : defined;
  return {
    name,
    independence,
    stages,
    at: 0,
    handover: "",
    commit: null,
    isDirty: false,
    setbacks: 0,
    endings: [],
    isOver: false,
    isHurried,
  };
}

/** For work that touches a record, before its first stage. */
export async function addGovernance(tx: Tx, work: Work): Promise<void> {
  const { stages } = await pipelineOf(tx, work);
  const isGoverned = stages.some(({ role }) => role === GOVERNOR);
  await updatePipeline(tx, work, {
    stages: withHomework(isGoverned ? stages : [...stages, { role: GOVERNOR, writes: false }]),
  });
}

function withHomework(stages: Stage[]): Stage[] {
  const firstWriter = stages.findIndex(({ writes }) => writes);
  const needsNone = firstWriter === -1 || stages.some(({ role }) => role === HOMEWORK);
  return needsNone ? stages : stages.toSpliced(firstWriter, 0, { role: HOMEWORK, writes: false });
}

/** The stage begins once the work has a place again and its workspace is ready, so a crash or a week in between changes nothing. */
export async function turnTo(tx: Tx, work: Work, at: number, handover: string): Promise<void> {
  const pipeline = await pipelineOf(tx, work);
  const isDirty = pipeline.isDirty || (pipeline.handover === null && !stageOf(pipeline).writes);
  await updatePipeline(tx, work, { at, handover: paragraphs(pipeline.handover, handover), isDirty, isOver: false });
  await applyToWork(tx, work, { type: "set-back", why: "its stage has ended" });
}

export async function enterStage(tx: Tx, work: Work): Promise<void> {
  const pipeline = await pipelineOf(tx, work);
  if (pipeline.handover === null) return;
  const stage = stageOf(pipeline);
  const agent = await getAgent(tx, work.worker);
  await skipCalls(tx, agent, "its stage has ended");
  await keepOnlyOrders(tx, agent);
  await dropResults(tx, agent.id);
  await closeSummaries(tx, agent);
  await updateAgent(tx, agent, { specialist: stage.role });
  const order = pipeline.stages.map(({ role }) => titleOfRole(role)).join(" → ");
  const mail = { agent: agent.id, audience: agent.audience, urgency: "wake" } as const;
  if (pipeline.handover) await post(tx, { ...mail, kind: "handover", text: pipeline.handover });
  await post(tx, {
    ...mail,
    kind: "stage",
    text: `The stage that begins now: ${titleOfRole(stage.role)}${pipeline.stages.length > 1 ? ` (of ${order})` : ""}.`,
  });
  await updatePipeline(tx, work, { handover: null, isDirty: false });
}

/** The stage that must act on an objection or a correction: the nearest that writes, or else the one before. */
export function stageBefore({ stages, at }: Pipeline): number {
  const writer = stages.slice(0, at).findLastIndex(({ writes }) => writes);
  return writer === -1 ? at - 1 : writer;
}

/**
 * A correction is for whoever makes the thing, so that all the later stages see it again. But a reviewer that gets the
 * answer to its own question goes on with the commit that it has, and then this returns true.
 */
export async function rewind(tx: Tx, work: Work, source: Mail["source"], changesTask: boolean): Promise<boolean> {
  const pipeline = await pipelineOf(tx, work);
  const stage = stageOf(pipeline);
  if (source !== null && source === work.question && !stage.writes) return true;
  const isByPerson = !(source && isId("rpt", source));
  const { review, told } = pipeline;
  const afresh = {
    setbacks: 0,
    review: review && changesTask ? { ...review, digest: null } : review,
    told: told && { ...told, rounds: 0 },
  };
  await updatePipeline(tx, work, { isOver: false, ...(isByPerson && afresh) });
  const isMaker = stage.writes || stage.role === HOMEWORK || pipeline.at === 0;
  if (!isMaker) await turnTo(tx, work, stageBefore(pipeline), "A new message has come about the task.");
  return false;
}

/** Its maker mends it, and no later stage sees it again: code judges the resolution. */
export async function turnToMaker(tx: Tx, work: Work): Promise<void> {
  const pipeline = await pipelineOf(tx, work);
  if (stageOf(pipeline).writes) return;
  await updatePipeline(tx, work, { commit: revisionOf(work.change)?.commit ?? pipeline.commit });
  await turnTo(
    tx,
    work,
    stageBefore(pipeline),
    "The task has been through all its stages. What is left is to merge it.",
  );
}

export async function finishAgain(tx: Tx, work: Work): Promise<void> {
  await updatePipeline(tx, work, { isOver: true, commit: revisionOf(work.change)?.commit ?? null });
}

/** Returns false if it has no stage to go on with. */
export async function resumeAtStage(tx: Tx, work: Work, text: string): Promise<boolean> {
  if (!isUnfinished(await pipelineOf(tx, work))) return false;
  await updatePipeline(tx, work, { setbacks: 0 });
  await requeue(tx, work);
  await tellWorker(tx, work, `${text} Finish your stage, and report again.`, "wake");
  return true;
}
