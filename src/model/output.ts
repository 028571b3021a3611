// Counts an answer as it streams, and notices one that will never end. Not every server keeps to the limit that it is given.

const BYTES_PER_TOKEN = 4;
/** Far more than any provider's events take, so that only a stream of nothing reaches it. */
const RECEIVED_BYTES_PER_TOKEN = 2000;
/** Of the limit. So many pieces in a row, all of one phrase, are a loop. */
const SHARE_TO_COMPARE = 1 / 8;
const REPEATS_OF_A_LOOP = 8;

export class Output {
  readonly #limit: number;
  #bytes = 0;
  #receivedBytes = 0;
  #latest: string[] = [];
  #isLooping = false;

  constructor(limitTokens: number) {
    this.#limit = limitTokens;
  }

  /** An estimate. Reasoning that the provider hides is not in it. */
  get tokens(): number {
    return Math.ceil(this.#bytes / BYTES_PER_TOKEN);
  }

  get hasRunAway(): boolean {
    return this.#isLooping || this.tokens > this.#limit;
  }

  get isFlooded(): boolean {
    return this.#receivedBytes > this.#limit * RECEIVED_BYTES_PER_TOKEN;
  }

  receive(bytes: Uint8Array): void {
    this.#receivedBytes += bytes.length;
  }

  add(piece: string): void {
    // However short a piece is, it took a token.
    this.#bytes += Math.max(Buffer.byteLength(piece), piece ? BYTES_PER_TOKEN : 0);
    if (this.#latest.push(piece) < this.#limit * SHARE_TO_COMPARE) return;
    this.#isLooping = isOnePhrase(this.#latest.join(""));
    this.#latest = [];
  }
}

function isOnePhrase(text: string): boolean {
  const period = text.indexOf(text.slice(0, text.length / 2), 1);
  return period > 0 && period * REPEATS_OF_A_LOOP <= text.length && text.startsWith(text.slice(period));
}
