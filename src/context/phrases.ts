// Finds any of very many phrases in one pass over a text. Pure.
import { FORGOTTEN } from "../core/messages.ts";

/** Anything shorter may stand elsewhere by chance. */
const SHORTEST = { line: 16, word: 10 };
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

export class Phrases {
  readonly #all: Set<string>;
  /** By their first characters, longest first. */
  readonly #lengths = new Map<string, number[]>();

  /** Each is found as it is, and as it stands in JSON. */
  constructor(phrases: string[]) {
    this.#all = new Set(phrases.flatMap((phrase) => [phrase, JSON.stringify(phrase).slice(1, -1)]));
    for (const [start, alike] of Map.groupBy(this.#all, (phrase) => phrase.slice(0, SHORTEST.word)))
      this.#lengths.set(
        start,
        [...new Set(alike.map(({ length }) => length))].sort((a, b) => b - a),
      );
  }

  strikeFrom(text: string): string {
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
    const clean = withTexts(data, (text) => this.strikeFrom(text));
    return JSON.stringify(clean) === JSON.stringify(data) ? undefined : clean;
  }
}

/** It keeps its shape, and the tags that say what it is. */
export function blanked<Data>(data: Data): Data {
  return withTexts(data, (text, key) => (key === "kind" ? text : FORGOTTEN));
}

function withTexts<Data>(data: Data, change: (text: string, key: string) => string): Data {
  return JSON.parse(JSON.stringify(data), (key, value) => (typeof value === "string" ? change(value, key) : value));
}
