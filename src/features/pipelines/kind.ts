// Work that goes through a pipeline. Its Worker is one agent, which takes another role at each stage.

import { refreshGo } from "../../changes/go-decision.ts";
import { FORGOTTEN } from "../../core/messages.ts";
import type { WorkHooks } from "../../work/hooks.ts";
import { recordsOf } from "../../work/hooks.ts";
import type { WorkKind } from "../../work/kinds.ts";
import { describeReviews, survivingProposal } from "./endings.ts";
import { describePreview, rememberCorrection } from "./preview.ts";
import { passStage, takeStageReport } from "./stages.ts";
import { isBeforePreview, isUnfinished, pipelineOf, stageOf, updatePipeline } from "./state.ts";
import { addGovernance, enterStage, finishAgain, resumeAtStage, rewind, turnToMaker } from "./turning.ts";
import { knownFaults, weighDone } from "./weighing.ts";

export const PIPELINE: WorkKind = {
  name: "pipeline",
  wasOrdered: true,
  isBriefed: true,
  mayAskPerson: true,
  onPrepared: enterStage,
  takeReport: takeStageReport,
  weighDone,
  knownFaults,
  onDone: passStage,
  onCorrection: rewind,
  onMend: turnToMaker,
  afterMend: finishAgain,
  resume: resumeAtStage,
  describeGo: describePreview,
  mayDeliver: async (tx, work) => !isUnfinished(await pipelineOf(tx, work)),
  asksForGo: async (tx, work) => !isBeforePreview(await pipelineOf(tx, work)),
  describeReviews: async (tx, work) => describeReviews(await pipelineOf(tx, work)),
  survivingProposal: async (tx, work) => survivingProposal(await pipelineOf(tx, work)),

  async onBase(tx, work) {
    if (!(await recordsOf(tx, work)).some(({ isTouched }) => isTouched)) return;
    await addGovernance(tx, work);
    // Its go is now the preview's.
    await refreshGo(tx, work);
  },

  async hostNeeds(tx, work) {
    const pipeline = await pipelineOf(tx, work);
    const keptCommit = pipeline.commit ?? undefined;
    return {
      keptCommit,
      isReadOnly: !stageOf(pipeline).writes,
      resetTo: pipeline.isDirty ? (keptCommit ?? "base") : undefined,
    };
  },
};

export const PIPELINE_HOOKS: WorkHooks = {
  onSteeredBy: async (tx, work, _, said) => (said === undefined ? undefined : rememberCorrection(tx, work, said)),

  async moments({ db }, { worker }) {
    const stages = db.selectFrom("mail").select(["at", "text"]).where("agent", "=", worker).where("kind", "=", "stage");
    return (await stages.execute()).map((stage) => ({ ...stage, what: "Stage" }));
  },

  async erase(tx, work) {
    if (work.kind !== PIPELINE.name) return;
    const endings = (await pipelineOf(tx, work)).endings.map((ending) => ({ ...ending, text: FORGOTTEN }));
    await updatePipeline(tx, work, { handover: null, endings, review: undefined });
  },
};
