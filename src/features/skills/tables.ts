import { wordsIn } from "../../context/words.ts";
import type { WorkId } from "../../core/ids.ts";
import type { SkillHead } from "../../core/skills.ts";

declare module "../../store/schema.ts" {
  interface Tables {
    procedures: ProcedureRow;
  }
}

/** What a Worker has worked out, and would save another the trouble. */
export interface Procedure extends SkillHead {
  steps: string;
}

export interface ProcedureRow extends Procedure {
  work: WorkId;
  repo: string;
  /** It is `claimed` until its work is done. */
  state: "claimed" | "seen" | "offered" | "saved" | "declined";
}

export const PROCEDURE_WORDS = wordsIn(
  "procedures",
  { description: "words", steps: "words", name: "whole", repo: "none" },
  { goesWith: "nothing" },
);
