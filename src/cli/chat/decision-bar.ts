// What waits in front, and the one key that answers it. No key is a plain letter, so typing can never say yes.
import { type Component, type KeyId, matchesKey, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { describeReasons, describeSize, optionsToShow } from "../../core/api/describe-changes.ts";
import type { SingleNeed } from "../../core/api/needs-you.ts";
import { forTerminal, oneLine } from "../../core/text.ts";
import { labelOf } from "../../core/work.ts";
import { bold, danger, dim, warning } from "../common/theme.ts";

const LINES_SHOWN = 3;
/** A key that comes this soon after an answer, or after the front was replaced, is not meant for what is there now. */
const SETTLE_MS = 1000;

/** Chords that the editor leaves free, and that every terminal sends as they are. */
const CHORDS: Record<string, KeyId> = { go: "ctrl+g", no: "ctrl+n", always: "ctrl+t" };

export class DecisionBar implements Component {
  #needs: SingleNeed[] = [];
  #front: SingleNeed | undefined;
  #unsettledAt = 0;

  /** The one in front stays there while it is open, so that a key answers what the person was looking at. */
  update(needs: SingleNeed[]): void {
    const before = this.#front;
    this.#needs = needs;
    this.#front = needs.find(({ id }) => id === before?.id) ?? needs[0];
    if (before && subjectOf(before) !== subjectOf(this.#front)) this.#unsettledAt = Date.now();
  }

  showNext(): void {
    const index = this.#needs.findIndex(({ id }) => id === this.#front?.id);
    this.#front = this.#needs[(index + 1) % this.#needs.length];
  }

  answerFor(key: string): { need: SingleNeed; answer: string } | "too-soon" | undefined {
    const need = this.#front;
    const answer = need && optionsOf(need).find((option, index) => matchesKey(key, keyFor(option, index)));
    if (!need || !answer) return undefined;
    // A key that is held down never gets past this.
    const isTooSoon = Date.now() - this.#unsettledAt < SETTLE_MS;
    this.#unsettledAt = Date.now();
    return isTooSoon ? "too-soon" : { need, answer };
  }

  render(width: number): string[] {
    const need = this.#front;
    if (!need) return [];
    const position = this.#needs.findIndex(({ id }) => id === need.id) + 1;
    const question = `${warning(`Needs you ${position}/${this.#needs.length}`)}  ${forTerminal(questionOf(need))}`;
    const keys = optionsOf(need).map(
      (option, index) => `${bold(nameOf(keyFor(option, index)))} ${forTerminal(option)}`,
    );
    const hints = [...keys, keys.length === 0 && dim("type your answer"), this.#needs.length > 1 && dim("Tab next")];
    return [
      "",
      ...wrapTextWithAnsi(question, width).slice(0, LINES_SHOWN),
      ...warningsOf(need).flatMap((line) => wrapTextWithAnsi(line, width)),
      ...wrapTextWithAnsi(hints.filter(Boolean).join("   "), width),
    ].map((row) => truncateToWidth(row, width));
  }

  invalidate(): void {}
}

function subjectOf(need: SingleNeed | undefined): string | undefined {
  return need?.kind === "decision" ? `${need.id} ${need.decision.commit}` : need?.id;
}

function optionsOf(need: SingleNeed): string[] {
  return need.kind === "failure" ? ["retry", "dismiss"] : optionsToShow(need.decision);
}

function questionOf(need: SingleNeed): string {
  if (need.kind === "failure") {
    const { state, failure = "" } = need.work;
    return `${labelOf(need.work)} ${state === "failed" ? "has failed" : "was abandoned"}. ${failure}`;
  }
  const { kind, warnings, headline } = need.decision;
  return kind === "delivery" && warnings ? `Deliver ${warnings.label}?` : headline;
}

function warningsOf(need: SingleNeed): string[] {
  const warnings = need.kind === "decision" && need.decision.warnings;
  if (!warnings) return [];
  const risk = { routine: dim, read: warning, sensitive: danger }[warnings.risk](`Risk: ${warnings.risk}.`);
  return [
    `${risk} ${describeSize(warnings)}. ${forTerminal(describeReasons(warnings))}`,
    ...warnings.points.map((point) => oneLine(forTerminal(point))),
  ];
}

function keyFor(option: string, index: number): KeyId {
  return (Object.hasOwn(CHORDS, option) && CHORDS[option]) || (`f${index + 1}` as KeyId);
}

function nameOf(key: KeyId): string {
  return key.replace(/\b\w/g, (letter) => letter.toUpperCase());
}
