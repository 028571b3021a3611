// How much a person is asked to read.
import { clip } from "../core/text.ts";

export const MAX_REPLY_WORDS = 100;
const PREVIEW_CHARACTERS = 600;
/** So that a wall of text with no spaces is not one word. */
const LONGEST_WORD = 60;

const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const segmenter = new Intl.Segmenter("zh", { granularity: "word" });

/** What stands between spaces is a word, such as a path. Scripts without spaces are split by dictionary. */
export function countWords(text: string): number {
  let words = 0;
  for (const chunk of text.split(/\s+/)) {
    if (UNSPACED_SCRIPT.test(chunk)) words += [...segmenter.segment(chunk)].filter((part) => part.isWordLike).length;
    else if (/[\p{L}\p{N}]/u.test(chunk) || chunk.length > LONGEST_WORD)
      words += Math.ceil(chunk.length / LONGEST_WORD);
  }
  return words;
}

/** The longest start that has no more than so many words. */
export function firstWords(text: string, most: number): string {
  let start = "";
  for (const { segment } of segmenter.segment(text)) {
    if (countWords(start + segment) > most) break;
    start += segment;
  }
  return start;
}

/** The start of longer matter. A code block that the cut falls in is closed. */
export function preview(text: string): string {
  if (text.length <= PREVIEW_CHARACTERS * 1.2) return text;
  const boundary = Math.max(
    text.lastIndexOf("\n", PREVIEW_CHARACTERS),
    text.lastIndexOf(" ", PREVIEW_CHARACTERS - 100),
  );
  const start = clip(text, boundary > PREVIEW_CHARACTERS / 2 ? boundary : PREVIEW_CHARACTERS);
  const openFence = (start.match(/^`{3,}/gm) ?? []).reduce(
    (open, fence) => (open ? (fence.length >= open.length ? "" : open) : fence),
    "",
  );
  return openFence ? `${start}\n${openFence}` : start;
}
