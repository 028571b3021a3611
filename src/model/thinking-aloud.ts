// A server with no parser for a model's reasoning leaves it in the answer's text, between tags.

import type { AssistantModelMessage } from "ai";

/** Code, in which a tag is only quoted, or else a tag. */
const CODE_OR_TAG = /```.*?```|`[^`\n]*`|<(\/?)think(?:ing)?>/gs;
const LEADING_THOUGHTS = /^(?:\s*<(think(?:ing)?)>.*?(?:<\/\1>|$))+/s;

/** The thoughts are dropped, since a server that does not tell them apart would not take them back apart either. */
export function withoutThoughts(answer: AssistantModelMessage): AssistantModelMessage {
  if (typeof answer.content === "string") return { ...answer, content: spokenPartOf(answer.content) };
  const content = answer.content.map((part) =>
    part.type === "text" ? { ...part, text: spokenPartOf(part.text) } : part,
  );
  return { ...answer, content };
}

function spokenPartOf(whole: string): string {
  // A stray backtick in a thought must not hide its end.
  const text = whole.replace(LEADING_THOUGHTS, "");
  let spoken = "";
  /** Undefined within a thought. */
  let from: number | undefined = 0;
  for (const { 0: found, 1: slash, index } of text.matchAll(CODE_OR_TAG)) {
    const isWordInSentence = text[index - 1] === " " && /[ .,;:)]/.test(text[index + found.length] ?? "");
    if (slash === undefined || (isWordInSentence && from !== undefined)) continue;
    // Some chat templates write the opening tag themselves, so all before a lone closing tag is thought.
    if (from !== undefined) spoken = slash ? "" : spoken + text.slice(from, index);
    from = slash ? index + found.length : undefined;
  }
  if (from !== undefined) spoken += text.slice(from);
  return spoken === whole ? whole : spoken.trim();
}
