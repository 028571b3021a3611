// A pipeline's Worker is one agent. At each stage it takes another role, and starts from its orders alone.

import { getAgent, updateAgent } from "../../agent/agents.ts";
import { dropResults, post } from "../../agent/mailbox.ts";
import { closeSummaries } from "../../agent/summaries.ts";
import { keepOnlyOrders, skipCalls } from "../../agent/transcript.ts";
import type { Pipeline, PipelineDefinition, Stage } from "../../core/pipelines.ts";
import { GOVERNOR, HOMEWORK, stageOf, titleOfRole } from "../../core/pipelines.ts";
import { paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { updateWork } from "../../work/items.ts";
import { setBack } from "../../work/queue.ts";

/** A change in several stages begins with homework. */
export function beginPipeline(plan: PipelineDefinition, isHurried: boolean): Pipeline {
  const stages = plan.stages.length > 1 ? withHomework(plan.stages) : plan.stages;
  return {
    ...plan,
    stages,
    at: 0,
    handover: "",
    commit: null,
    isSoiled: false,
    setbacks: 0,
    endings: [],
    isOver: false,
    isHurried,
  };
}

/** For work that touches a record, before its first stage. */
export async function addGovernance(tx: Tx, work: Work): Promise<void> {
  const stages = work.pipeline?.stages;
  if (!stages) return;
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

export async function updatePipeline(tx: Tx, work: Work, changes: Partial<Pipeline>): Promise<void> {
  if (work.pipeline) await updateWork(tx, work, { pipeline: { ...work.pipeline, ...changes } });
}

/** The stage begins once the work has a place again and its workspace is ready, so a crash or a week in between changes nothing. */
export async function turnTo(tx: Tx, work: Work, at: number, handover: string): Promise<void> {
  const { pipeline } = work;
  if (!pipeline) return;
  const isSoiled = pipeline.isSoiled || (pipeline.handover === null && !stageOf(work)?.writes);
  await updatePipeline(tx, work, { at, handover: paragraphs(pipeline.handover, handover), isSoiled, isOver: false });
  if (work.state === "running" || work.waitingOn === "host") await setBack(tx, work, "its stage has ended");
}

export async function enterStage(tx: Tx, work: Work): Promise<void> {
  const { pipeline } = work;
  const stage = stageOf(work);
  if (!pipeline || !stage || pipeline.handover === null) return;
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
  await updatePipeline(tx, work, { handover: null, isSoiled: false });
}

/** The stage that must act on an objection or a correction: the nearest that writes, or else the one before. */
export function stageBefore({ stages, at }: Pipeline): number {
  const writer = stages.slice(0, at).findLastIndex(({ writes }) => writes);
  return writer === -1 ? at - 1 : writer;
}

/** A correction is for whoever makes the thing, so that all the later stages see it again. */
export async function rewind(tx: Tx, work: Work, isByPerson: boolean): Promise<void> {
  const { pipeline } = work;
  const stage = stageOf(work);
  if (!pipeline || !stage) return;
  await updatePipeline(tx, work, { isOver: false, setbacks: isByPerson ? 0 : pipeline.setbacks });
  const isMaker = stage.writes || stage.role === HOMEWORK || pipeline.at === 0;
  if (!isMaker) await turnTo(tx, work, stageBefore(pipeline), "A new message has come about the task.");
}
