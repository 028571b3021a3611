// Gemini CLI forgets a turn that has failed, with its prompt. So what an agent may not have kept is said again.

import { GO_ON } from "../../core/coding-agents.ts";
import { paragraphs } from "../../core/text.ts";
import type { Step } from "./session.ts";

export class Prompts {
  /** Since its last turn that ended well. */
  #open: string[] = [];
  #areKept = false;

  /** Returns the prompt that tells it `text`. */
  tell(text: string): string {
    const prompt = this.#promptOf(text);
    this.#open.push(text);
    return prompt;
  }

  /** Returns the prompt that only tells it to go on, which is never worth repeating. */
  nudge(): string {
    return this.#promptOf(GO_ON);
  }

  note(step: Step["kind"]): void {
    this.#areKept = step === "acted";
    if (step === "ended") this.#open = [];
  }

  #promptOf(text: string): string {
    const prompt = paragraphs(...(this.#areKept ? [] : this.#open), text);
    this.#areKept = false;
    return prompt;
  }
}
