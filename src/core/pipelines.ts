// Specialists, and the pipelines in which they follow each other on one clone.

export const ABILITIES = ["read", "shell", "edit", "delegate", "platforms", "web", "lesson"] as const;
export type Ability = (typeof ABILITIES)[number];

/** A Worker's role, from its Markdown file. */
export interface Specialist {
  name: string;
  prompt: string;
  tools: Ability[];
  /** As `provider/model`. Without one, it has the Workers'. */
  model?: string;
  /** Another coding agent that plays it. */
  agent?: string;
}

/** The stages that code treats in a way of their own. */
export const HOMEWORK = "homework";
export const ARCHITECT = "architect";
export const CRITIC = "critic";
export const GOVERNOR = "governor";
export const TEACHER = "teacher";

export interface Stage {
  role: string;
  /** Whatever any other stage changes is thrown away. */
  writes: boolean;
}

export interface PipelineDefinition {
  name: string;
  stages: Stage[];
  /** How independent its adversarial review is, in a sentence. */
  independence?: string;
  /** The limit on offers of lessons when it was ordered. */
  offersPerDay?: number;
}

/** What is being decided, in plain words. */
export interface Stakes {
  decided: string;
  alternative: string;
  risk: string;
}

/** A plan under way. */
export interface Pipeline extends PipelineDefinition {
  /** The index of its current stage. */
  at: number;
  /** What that stage is still to be told, as it has not begun. */
  handover: string | null;
  /** The last checked commit, if any stage has written one. */
  commit: string | null;
  /** The tree may hold changes of a stage that does not write. */
  isSoiled: boolean;
  /** How often it has gone back since a person last spoke. */
  setbacks: number;
  /** How each stage ended, in order. */
  endings: { role: string; passed: boolean; text: string }[];
  /** The records and protected paths that its first checked commit amended. No later one may add to them. */
  amends?: string[];
  isOver: boolean;
  /** Its person has said in words that it needs no preview. */
  isHurried: boolean;
}

type Piped = { pipeline: Pipeline | null };

export function stageOf({ pipeline }: { pipeline: Pick<Pipeline, "stages" | "at"> | null }): Stage | undefined {
  return pipeline?.stages[pipeline.at];
}

export function isBeforePreview({ pipeline }: Piped): boolean {
  return pipeline?.stages.slice(pipeline.at).some(({ role }) => role === HOMEWORK) ?? false;
}

/** A stage is still to have its say, so nothing may be delivered. */
export function isUnfinished({ pipeline }: Piped): boolean {
  return pipeline !== null && !pipeline.isOver && pipeline.stages.length > 1;
}

/** As standing rules name it. */
export function kindOf({ pipeline }: { pipeline: Pick<PipelineDefinition, "name"> | null }): string {
  return pipeline?.name ?? "quick";
}

export function titleOfRole(role: string): string {
  return role.charAt(0).toUpperCase() + role.slice(1);
}

export function describeStakes({ decided, alternative, risk }: Stakes): string {
  return `- **Being decided:** ${decided}\n- **The alternative:** ${alternative}\n- **What could break:** ${risk}`;
}
