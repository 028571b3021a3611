// The decision in front, and the one key that answers it. No key is a plain letter, so typing can never say yes.
import { type Component, type KeyId, matchesKey, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { optionsToShow } from "../../core/api/describe-changes.ts";
import type { DecisionView } from "../../core/api/shapes.ts";
import { forTerminal } from "../../core/text.ts";
import { bold, dim, warning } from "./theme.ts";

const LINES_SHOWN = 3;

/** Chords that the editor leaves free, and that every terminal sends as they are. */
const CHORDS: Record<string, KeyId> = { go: "ctrl+g", no: "ctrl+n", always: "ctrl+t" };

export class DecisionBar implements Component {
  #decisions: DecisionView[] = [];
  #front: DecisionView | undefined;

  /** The one in front stays there while it is open, so that a key answers what the person was looking at. */
  update(decisions: DecisionView[], isUrgent: (decision: DecisionView) => boolean): void {
    this.#decisions = [...decisions.filter(isUrgent), ...decisions.filter((decision) => !isUrgent(decision))];
    this.#front = decisions.find(({ id }) => id === this.#front?.id) ?? this.#decisions[0];
  }

  showNext(): void {
    const index = this.#decisions.findIndex(({ id }) => id === this.#front?.id);
    this.#front = this.#decisions[(index + 1) % this.#decisions.length];
  }

  answerFor(key: string): { decision: DecisionView; answer: string } | undefined {
    const decision = this.#front;
    const answer = decision && optionsToShow(decision).find((option, index) => matchesKey(key, keyFor(option, index)));
    return decision && answer ? { decision, answer } : undefined;
  }

  render(width: number): string[] {
    const decision = this.#front;
    if (!decision) return [];
    const position = this.#decisions.findIndex(({ id }) => id === decision.id) + 1;
    const question = `${warning(`Needs you ${position}/${this.#decisions.length}`)}  ${forTerminal(decision.headline)}`;
    const keys = optionsToShow(decision).map(
      (option, index) => `${bold(nameOf(keyFor(option, index)))} ${forTerminal(option)}`,
    );
    const hints = [
      ...keys,
      keys.length === 0 && dim("type your answer"),
      this.#decisions.length > 1 && dim("Tab next"),
    ];
    const rows = wrapTextWithAnsi(question, width).slice(0, LINES_SHOWN);
    return ["", ...rows, ...wrapTextWithAnsi(hints.filter(Boolean).join("   "), width)].map((row) =>
      truncateToWidth(row, width),
    );
  }

  invalidate(): void {}
}

function keyFor(option: string, index: number): KeyId {
  return (Object.hasOwn(CHORDS, option) && CHORDS[option]) || (`f${index + 1}` as KeyId);
}

function nameOf(key: KeyId): string {
  return key.replace(/\b\w/g, (letter) => letter.toUpperCase());
}
