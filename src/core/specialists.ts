// The roles that a Worker can have.

export const ABILITIES = ["read", "shell", "edit", "delegate", "platforms", "web", "lesson", "plan"] as const;
export type Ability = (typeof ABILITIES)[number];

export interface SpecialistModel {
  /** As `provider/model`. Without one, it has the Workers'. */
  model?: string;
  /** The specialist whose work it judges. Without a `model`, it gets one from another provider than theirs, if there is one. */
  unlike?: string;
}

/** A Worker's role, from its Markdown file. */
export interface Specialist extends SpecialistModel {
  name: string;
  prompt: string;
  tools: Ability[];
  /** Another coding agent that plays it. */
  agent?: string;
}
