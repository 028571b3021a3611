import { stripVTControlCharacters } from "node:util";
import { count, printable } from "../../core/text.ts";
import { asOnScreen } from "./screen.ts";

const KEPT_BYTES_AT_EACH_END = 512 * 1024;
const LATEST_BYTES = 8 * 1024;

/** A command's output, in bounded memory: its start and its end. */
export class Output {
  bytes = 0;
  #head = Buffer.alloc(0);
  #tail: Buffer[] = [];
  #tailBytes = 0;

  add(data: Buffer): void {
    this.bytes += data.length;
    this.#tail.push(data);
    this.#tailBytes += data.length;
    if (this.#tailBytes <= 2 * KEPT_BYTES_AT_EACH_END) return;
    const all = Buffer.concat(this.#tail);
    if (this.#head.length === 0) this.#head = all.subarray(0, KEPT_BYTES_AT_EACH_END);
    this.#tail = [all.subarray(-KEPT_BYTES_AT_EACH_END)];
    this.#tailBytes = KEPT_BYTES_AT_EACH_END;
  }

  /** Whether `text` shows all of it. */
  get isWhole(): boolean {
    return this.#head.length === 0 && !isBinary(Buffer.concat(this.#tail));
  }

  async text(): Promise<string> {
    const tail = Buffer.concat(this.#tail);
    if (isBinary(this.#head) || isBinary(tail)) {
      return `[${count(this.bytes, "byte")} of binary output, not shown. Send it to a file, or through \`xxd | head\`.]`;
    }
    const dropped = this.bytes - this.#head.length - tail.length;
    const gap =
      dropped > 0 ? `\n[${count(dropped, "byte")} were not kept. To see all, send the output to a file.]\n` : "";
    return printable(await asOnScreen(`${this.#head}${gap}${tail}`)).trimEnd();
  }

  latest(): string {
    return printable(Buffer.concat(this.#tail).subarray(-LATEST_BYTES).toString()).trimEnd();
  }
}

/** A few odd bytes are a log in another encoding, or `find -print0`; many are not text at all. */
function isBinary(data: Buffer): boolean {
  const text = stripVTControlCharacters(data.subarray(0, 8192).toString());
  const odd = text.match(/\uFFFD|[^\P{Cc}\s]/gu)?.length ?? 0;
  return odd > text.length * 0.25;
}
