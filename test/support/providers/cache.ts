// A provider's prompt cache: which beginnings of earlier requests it still holds.
import { digest } from "./wire.ts";

const TOKENS_PER_IMAGE = 1600;
const OPAQUE_FIELDS = ["signature", "encrypted_content", "thoughtSignature"];

/** An estimate: four characters are a token, and every image costs the same. */
export function tokensIn(value) {
  const text = JSON.stringify(value, (key, each) => {
    if (each?.type === "image" || each?.image_url || each?.inlineData) return "x".repeat(4 * TOKENS_PER_IMAGE);
    return OPAQUE_FIELDS.includes(key) ? undefined : each;
  });
  return Math.ceil(text.length / 4);
}

/** For each block, the hash and the size of the request up to its end. */
export function prefixesOf(scope, blocks) {
  let last = { hash: digest(scope), tokens: 0 };
  return blocks.map((block) => {
    last = { hash: digest([last.hash, block]), tokens: last.tokens + tokensIn(block) };
    return last;
  });
}

export class PromptCache {
  #entries = new Map();

  /** The size of the longest of these prefixes that is held. Reading one renews it. */
  read(prefixes) {
    const hit = prefixes.findLast(({ hash }) => this.#entries.get(hash)?.until > Date.now());
    if (hit) this.write([hit], this.#entries.get(hit.hash).minutes);
    return hit?.tokens ?? 0;
  }

  write(prefixes, minutes) {
    for (const { hash } of prefixes) this.#entries.set(hash, { minutes, until: Date.now() + minutes * 60_000 });
  }

  /** Writes only at marks, and reads at `reach` positions that end with each. A position is `{ hash, tokens, minutes? }`,
   * and is marked if it has a lifetime. */
  billAtMarks(positions, { minimum, reach }) {
    const isMark = ({ minutes, tokens }) => minutes && tokens >= minimum;
    const cachedTokens = this.read(positions.filter((_, index) => positions.slice(index, index + reach).some(isMark)));
    const marks = positions.filter(isMark);
    for (const mark of marks) this.write([mark], mark.minutes);
    return { cachedTokens, cacheWriteTokens: (marks.at(-1)?.tokens ?? 0) - cachedTokens };
  }

  /** Reads the longest beginning that an earlier request shared, in whole steps. Writing is free. */
  billSharedPrefix(prefixes, { minimum, step = 1, minutes }) {
    const shared = this.read(prefixes);
    this.write(prefixes, minutes);
    return { cachedTokens: shared < minimum ? 0 : shared - (shared % step) };
  }
}
