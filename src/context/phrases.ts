// Finds any of very many phrases in one pass over a text. Pure.
import { isUtf8 } from "node:buffer";
import { FORGOTTEN } from "../core/messages.ts";

/** Anything shorter may stand elsewhere by chance. */
const SHORTEST = { line: 16, word: 10 };
/** Up to this many, it is quicker to look for each by itself. */
const FEW = 32;
const WORD = /[\w+!#$%^&*~-]+/g;
/** A name such as OAuth2Client has one short number at most. */
const UNLIKE_A_NAME = /\d{3}|\d\D+\d|\d.*[!#$%^&*]|[!#$%^&*].*\d/;
const OBJECT_ID = /^[a-z]{3}_[a-z0-9]{10,12}$/;

/** What counts as a quotation of these texts. */
export function linesIn(texts: string[]): string[] {
  return texts
    .flatMap((text) => text.split("\n").map((line) => line.trim()))
    .filter(({ length }) => length >= SHORTEST.line);
}

/** Words that look like a key or a password. A model copies those exactly, however it rewords the rest. */
export function keysIn(texts: string[]): string[] {
  return texts
    .flatMap((text) => text.match(WORD) ?? [])
    .filter(
      (word) =>
        word.length >= SHORTEST.word && UNLIKE_A_NAME.test(word) && /[a-z]/i.test(word) && !OBJECT_ID.test(word),
    );
}

/** Of a memory, even a short wording counts. */
export function wordingsOf(texts: string[]): string[] {
  return [...texts.filter(({ length }) => length >= SHORTEST.word), ...linesIn(texts)];
}

export class Phrases {
  readonly #all = new Set<string>();
  /** By their first characters, longest first. */
  readonly #lengths = new Map<string, number[]>();

  constructor(phrases: string[]) {
    this.add(phrases);
  }

  /** Each is found as it is, and as it stands in JSON. */
  add(phrases: string[]): void {
    for (const phrase of phrases.flatMap((each) => [each, JSON.stringify(each).slice(1, -1)])) {
      if (phrase === FORGOTTEN) continue;
      this.#all.add(phrase);
      const start = phrase.slice(0, SHORTEST.word);
      const lengths = new Set(this.#lengths.get(start)).add(phrase.length);
      this.#lengths.set(
        start,
        [...lengths].sort((a, b) => b - a),
      );
    }
  }

  /** Only as plain text: not in an image, nor in an archive. */
  areIn(file: Uint8Array): boolean {
    const bytes = Buffer.from(file.buffer, file.byteOffset, file.length);
    if (this.#all.size <= FEW) return this.#all.values().some((phrase) => bytes.includes(phrase));
    const text = isUtf8(bytes) ? bytes.toString() : "";
    return this.strikeFrom(text) !== text;
  }

  strikeFrom(text: string): string {
    if (this.#all.size <= FEW && !this.#all.values().some((phrase) => text.includes(phrase))) return text;
    let [clean, from] = ["", 0];
    for (let at = 0; at + SHORTEST.word <= text.length; at = Math.max(at + 1, from)) {
      const length = this.#lengths
        .get(text.slice(at, at + SHORTEST.word))
        ?.find((each) => this.#all.has(text.slice(at, at + each)));
      if (!length) continue;
      clean += text.slice(from, at) + FORGOTTEN;
      from = at + length;
    }
    return clean + text.slice(from);
  }

  /** From every text in plain data. Nothing, if none of them holds a phrase. */
  strikeWithin<Data>(data: Data): Data | undefined {
    return this.#areWithin(data) ? withTexts(data, (text) => this.strikeFrom(text)) : undefined;
  }

  #areWithin(data: unknown): boolean {
    if (typeof data === "string") return this.strikeFrom(data) !== data;
    return typeof data === "object" && data !== null && Object.values(data).some((each) => this.#areWithin(each));
  }
}

/** It keeps its shape, and the tags that say what it is. */
export function blanked<Data>(data: Data): Data {
  return withTexts(data, (text, key) => (key === "kind" ? text : FORGOTTEN));
}

function withTexts<Data>(data: Data, change: (text: string, key: string) => string): Data {
  return JSON.parse(JSON.stringify(data), (key, value) => (typeof value === "string" ? change(value, key) : value));
}
