import type { AssistantModelMessage } from "ai";
import type { Board } from "../context/board.ts";
import type { Entry, Mail } from "../core/agents.ts";
import type { Outcome } from "../model/models.ts";
import type { Priority } from "../store/transaction-queue.ts";
import type { Step, Tools } from "./tool.ts";

/** The model cannot be asked for now. The agent keeps its place. */
export type Holdup = Extract<Outcome, { kind: "cap" | "unavailable" | "no-model" }>;

/** All that the loop needs to know about a kind of agent. */
export interface Role {
  instructions(step: Step): Promise<string>;
  tools: Tools;
  /** The size at which its window is made smaller, if the model's own is no less. */
  windowTokens: number;
  /** Where its transactions stand in the queue. By default with those of work. */
  priority?: Priority;
  /** Once a call fails, those after it in the same answer are skipped, unless they only look. */
  stopsAtFailure?: boolean;
  /** The share of its window that one batch of mail may fill, if there is a limit. */
  batchShare?: number;
  /** Patterns that show an answer to be a call of one of its tools, written as text. */
  callMarks?: RegExp[];
  /** How many of the window's latest entries have their images shown, if not all. */
  seesBack?: number;
  /** An answer that code gives in the model's place. */
  answer?(step: Step, window: Entry[]): Promise<AssistantModelMessage | undefined>;
  /** Whether the agent may do anything at all just now. */
  mayRun(step: Step): Promise<boolean>;
  /** Called whenever all calls have their results. Without it, the agent always takes its mail. */
  beforeRequest?(step: Step): Promise<"take-mail" | "carry-on">;
  /** What to put before mail that it takes. */
  background?(step: Step, batch: Pick<Mail, "source" | "about">[]): Promise<string | undefined>;
  /** State from the tables, which its window is kept up to date with. */
  board?(step: Step): Promise<Board>;
  /** The model answered without calling a tool, and meant to. */
  onPlainAnswer(step: Step, text: string): Promise<void>;
  onHoldup(step: Step, holdup: Holdup): Promise<void>;
  /** The model cannot go on with this transcript. `reason` completes "…failed: ". */
  onFailure(step: Step, reason: string): Promise<void>;
}
