// What a host and the driver of another coding agent say to each other.

export const GO_ON = "You were interrupted. Look at what is in the working folder, and go on.";

/** What Drover's Worker would get through its tools, and another agent gets as a folder. */
export interface Handout {
  folder: string;
  /** `content` is in base64. */
  files: { path: string; content: string }[];
  /** The file to open, and what the agent is told that it is. */
  start: string;
  about: string;
}

/** How to start an agent in a sandbox. */
export interface AgentProgram {
  command: string;
  /** If the command is a Node script, it runs on Drover's Node. The one on the PATH is the project's, and may be old. */
  usesOwnNode: boolean;
  /** `temporary` is the sandbox's temporary folder. */
  env(temporary: string): Record<string, string>;
  /** Its settings, by their paths in its home. */
  files: Record<string, string>;
  /** The mode that its session is put into, if it offers that. */
  mode?: string;
  /** Where its model's requests go, on this machine's loopback. */
  port: number;
}

/** An agent for one work item. */
export interface AgentLaunch extends AgentProgram {
  /** Those that it should have by now, but for the folders that it has. */
  handouts(given: Set<string>): Promise<Handout[]>;
  /** What became of its latest request, if it got no whole answer. Each setback is given once. */
  takeSetback(): Setback | undefined;
}

/** `held-up` is by an outage, a cap or a pause. `cut-off` is an answer without end, and `broken` one that always breaks off. */
export type Setback = "held-up" | "cut-off" | "broken";
