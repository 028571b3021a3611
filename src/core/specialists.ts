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

export interface Stage {
  role: string;
  /** Whatever any other stage changes is thrown away. */
  writes: boolean;
}

export interface PipelineDefinition {
  name: string;
  stages: Stage[];
}
