// Edits work on bytes, so everything outside the replaced text stays exactly as it was, whatever its encoding.
import { Refusal } from "../../core/errors.ts";

/** Replaces the one place where `old` stands. Either line ending matches, and the new text takes the file's. */
export function replaceOnce(file: Buffer, old: string, replacement: string): Buffer {
  const text = file.toString("latin1");
  const unix = toUnix(text);
  const sought = toUnix(asBytes(old));
  const at = unix.indexOf(sought);
  if (at === -1) {
    throw new Refusal(
      "not_found",
      "`old` is not in the file. It must match exactly, indentation included: read the file again.",
    );
  }
  if (unix.includes(sought, at + 1)) {
    throw new Refusal("conflict", "`old` is in the file more than once. Include more of the lines around it.");
  }
  const start = advance(text, 0, at);
  const end = advance(text, start, sought.length);
  const inserted = toUnix(asBytes(replacement)).replaceAll("\n", lineEndingNear(text, start));
  return Buffer.from(text.slice(0, start) + inserted + text.slice(end), "latin1");
}

export function usesCrlf(text: string): boolean {
  return text.includes("\r\n") && !/(?<!\r)\n/.test(text);
}

function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

function toUnix(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** Moves on by `length` characters, counting CRLF as one. */
function advance(text: string, from: number, length: number): number {
  let position = from;
  for (let moved = 0; moved < length; moved++) position += text.startsWith("\r\n", position) ? 2 : 1;
  return position;
}

function lineEndingNear(text: string, position: number): string {
  const next = text.indexOf("\n", position);
  return text[(next === -1 ? text.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
}
