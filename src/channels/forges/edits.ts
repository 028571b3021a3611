// Merges Drover's new text with what people have made of its old one, a sentence at a time. Pure.

import { diffArrays } from "diff";
import { codeIn } from "./outgoing-text.ts";

/** Beyond this, comparing takes too long, and the text counts as rewritten. */
const MOST_DIFFERENCES = 1000;
/** It ends with its line, or at a full stop that is not that of a list's number. */
const SENTENCE = /(\s*)(?:\d+\. )?\S.*?(?:[.!?](?=\s)|[。！？]|(?<=\S)(?=[^\S\n]*$))/gmy;

interface Sentence {
  /** The white space before it. */
  gap: string;
  text: string;
}

/** What one side has done with the old sentences, by their places. */
interface Version {
  kept: Map<number, Sentence>;
  addedBefore: Map<number, Sentence[]>;
}

/**
 * What people have added, changed or deleted stays so, in its place. Where both have changed one sentence, both versions
 * stand, since Drover's may be news, such as a check that now fails.
 */
export function withEdits(old: string, edited: string, fresh: string): string {
  if (edited === old) return fresh;
  if (fresh === old) return edited;
  const base = sentencesOf(old);
  const [theirs, ours] = [versionOf(base, edited), versionOf(base, fresh)];
  const deleted = base.filter((_, place) => !theirs.kept.has(place));
  const settled = new Set([...deleted, ...[...theirs.addedBefore.values()].flat()].map(({ text }) => text));
  // A rule or a table's frame is the same text in many places.
  const isNews = ({ text }: Sentence): boolean => !settled.has(text) || !/\p{L}/u.test(text);

  const merged: Sentence[] = [];
  for (let place = 0; place <= base.length; place++) {
    const [byThem, byUs] = [theirs.addedBefore.get(place) ?? [], ours.addedBefore.get(place)?.filter(isNews) ?? []];
    // An addition goes on from the sentence before it. If the other side has removed that, it starts a paragraph.
    const follows = (version: Version): boolean => place === 0 || version.kept.has(place - 1);
    if (!follows(ours)) merged.push(...byUs, ...apart(byThem));
    else merged.push(...byThem, ...(follows(theirs) ? byUs : apart(byUs)));

    const [inTheirs, inOurs] = [theirs.kept.get(place), ours.kept.get(place)];
    if (inTheirs && inOurs) merged.push(inTheirs.gap === base[place]?.gap ? inOurs : inTheirs);
  }
  return merged
    .map(({ gap, text }) => gap + text)
    .join("")
    .trim();
}

function apart(sentences: Sentence[]): Sentence[] {
  return sentences.map((each, index) => (index > 0 || each.gap.includes("\n") ? each : { ...each, gap: "\n\n" }));
}

/** Code is never split: a part of it that lost its fence or its ticks could notify people or load an image. */
function sentencesOf(markdown: string): Sentence[] {
  const text = `\n\n${markdown}`;
  const masked = codeIn(text).reduce(
    (rest, [start, end]) => rest.slice(0, start) + "x".repeat(end - start) + rest.slice(end),
    text,
  );
  return [...masked.matchAll(SENTENCE)].map(({ 0: whole, 1: gap = "", index }) => ({
    gap,
    text: text.slice(index + gap.length, index + whole.length),
  }));
}

function versionOf(base: Sentence[], text: string): Version {
  const sentences = sentencesOf(text);
  const textsOf = (some: Sentence[]): string[] => some.map((each) => each.text);
  const parts = diffArrays(textsOf(base), textsOf(sentences), { maxEditLength: MOST_DIFFERENCES });
  if (!parts) return { kept: new Map(), addedBefore: new Map([[base.length, sentences]]) };
  const version: Version = { kept: new Map(), addedBefore: new Map() };
  let place = 0;
  for (const { added, removed, count } of parts) {
    if (removed) place += count;
    else if (added) version.addedBefore.set(place, sentences.splice(0, count));
    else for (const sentence of sentences.splice(0, count)) version.kept.set(place++, sentence);
  }
  return version;
}
