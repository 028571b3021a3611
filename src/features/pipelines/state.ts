// Where each work item stands in its pipeline.

import { wordsIn } from "../../context/words.ts";
import type { Finding } from "../../core/evidence.ts";
import type { AgentId, JobId, RevisionId, WorkId } from "../../core/ids.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import type { PipelineDefinition, Stage } from "./definitions.ts";
import { HOMEWORK } from "./definitions.ts";
import type { Claim, Told } from "./verdict.ts";

declare module "../../store/schema.ts" {
  interface Tables {
    pipelines: { work: WorkId; state: Pipeline };
  }
}

/** A pipeline under way. */
export interface Pipeline extends PipelineDefinition {
  /** The index of its current stage. */
  at: number;
  /** What that stage is still to be told, as it has not begun. */
  handover: string | null;
  /** The last checked commit, if any stage has written one. */
  commit: string | null;
  /** The tree may hold changes of a stage that does not write. */
  isDirty: boolean;
  /** How often it has gone back since a person last spoke. */
  setbacks: number;
  /** How each stage ended, in order. */
  endings: { role: string; passed: boolean; text: string }[];
  /** How independent its adversarial review is, in a sentence. */
  independence?: string;
  isOver: boolean;
  /** Its person has said in words that it needs no preview. */
  isHurried: boolean;
  /** The latest review of its change. */
  review?: Review;
  /** A `done` whose check has passed, and which waits for its review. */
  passed?: { job: JobId; revision: RevisionId };
  told?: Told;
}

export interface Review {
  /** The `done` that it began with. */
  job: JobId;
  commit: string;
  /** Of the change that was read. Null once the task has been corrected, so that it covers no later `done`. */
  digest: string | null;
  reviewer: AgentId;
  /** The faults that have been confirmed in this task, and whose commands have not passed since. */
  earlier: Claim[];
  /** Once the reading has ended: what its Reviewer says, or else why there is nothing. */
  claims?: Claim[];
  lack?: string;
  /** The job that runs their commands. */
  confirming?: JobId;
  /** Set once it is over. */
  findings?: Finding[];
  /** A `done` has been judged by it. */
  isHeard?: boolean;
}

export async function pipelineOf({ db }: Tx, { id }: Pick<Work, "id">): Promise<Pipeline> {
  return (await db.selectFrom("pipelines").select("state").where("work", "=", id).executeTakeFirstOrThrow()).state;
}

export async function insertPipeline({ db }: Tx, { id }: Work, state: Pipeline): Promise<void> {
  await db.insertInto("pipelines").values({ work: id, state }).execute();
}

export async function updatePipeline(tx: Tx, work: Work, changes: Partial<Pipeline>): Promise<Pipeline> {
  const state = { ...(await pipelineOf(tx, work)), ...changes };
  await tx.db.updateTable("pipelines").set({ state }).where("work", "=", work.id).execute();
  return state;
}

export function stageOf({ stages, at }: Pipeline): Stage {
  const stage = stages[at];
  if (!stage) throw new Error(`There is no stage ${at} among ${stages.length}`);
  return stage;
}

export function isBeforePreview({ stages, at }: Pipeline): boolean {
  return stages.slice(at).some(({ role }) => role === HOMEWORK);
}

/** A stage is still to have its say, so nothing may be delivered. */
export function isUnfinished({ isOver, stages }: Pipeline): boolean {
  return !isOver && stages.length > 1;
}

export function titleOfRole(role: string): string {
  return role.charAt(0).toUpperCase() + role.slice(1);
}

export const PIPELINE_WORDS = wordsIn(
  "pipelines",
  { state: ["handover", "endings", "review"] },
  { goesWith: "nothing" },
);
