// What forgetting does to a transcript. It stays valid: each call keeps its result. Pure.

import type { Passage } from "../core/agents.ts";
import { FORGOTTEN } from "../core/messages.ts";
import { reasoningIn, withoutReasoning } from "../model/reasoning.ts";
import type { Phrases } from "./phrases.ts";
import type { Spread } from "./spread.ts";
import { callsIn, textOfEntry } from "./window/window.ts";

export interface Forgotten {
  /** Whether the text names an object that is forgotten. */
  isNamedIn(text: string): boolean;
  /** Its words, for where they were copied without its id. */
  phrases: Phrases;
  /** The fingerprints of its files. */
  files: ReadonlySet<string>;
  spread: Spread;
  /** Plain data that is kept from row to row, and over a restart. */
  notes: Record<string, unknown>;
}

/** A plain answer names nothing, so it goes if what it `answersForgotten`. Returns the passage itself if nothing changes. */
export function scrub<Kind extends Passage>(passage: Kind, forgotten: Forgotten, answersForgotten: boolean): Kind {
  const { isNamedIn, phrases } = forgotten;
  if (passage.kind === "answer") {
    const whole = textOfEntry(passage);
    const calls = callsIn(passage.message);
    const isAbout = (text: string): boolean => isNamedIn(text) || phrases.strikeFrom(text) !== text;
    if (!isAbout(whole) && !(answersForgotten && calls.length === 0))
      return reasoningIn(passage.message).some(isAbout) ? withoutThoughts(passage) : passage;
    const emptied = calls.map(({ id, tool }) => ({ type: "tool-call", toolCallId: id, toolName: tool, input: {} }));
    return { ...passage, message: { role: "assistant", content: [{ type: "text", text: FORGOTTEN }, ...emptied] } };
  }
  const text = phrases.strikeFrom(withoutNamed(passage, isNamedIn));
  return text === passage.text ? passage : { ...passage, text };
}

/** Reasoning may be encrypted, so any that came after forgotten words may hold them. The same passage if it has none. */
export function withoutThoughts<Kind extends Passage>(passage: Kind): Kind {
  if (passage.kind !== "answer" || typeof passage.message.content === "string") return passage;
  const hasAny = passage.message.content.some(
    (part) => part.type === "reasoning" || ("providerOptions" in part && part.providerOptions),
  );
  return hasAny ? { ...passage, message: withoutReasoning(passage.message) } : passage;
}

function withoutNamed(passage: Exclude<Passage, { kind: "answer" }>, isNamedIn: Forgotten["isNamedIn"]): string {
  const { text } = passage;
  switch (passage.kind === "mail" ? passage.mail : "result") {
    case "effects":
    case "memories":
      return text
        .split("\n")
        .filter((line) => !isNamedIn(line))
        .join("\n");
    case "event":
    case "report":
      return isNamedIn(text.split(" ", 2).join(" ")) ? FORGOTTEN : text;
    // A Worker cannot do without these, and they only point at what they name.
    case "brief":
    case "workspace":
    case "correction":
      return text;
    default:
      return isNamedIn(text) ? FORGOTTEN : text;
  }
}
