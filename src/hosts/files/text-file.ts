// A file as text, and text as that file's bytes. Whatever its encoding, mark and line ends, they are kept, or the
// change is refused.

import { isUtf8 } from "node:buffer";
import { Refusal } from "../../core/errors.ts";

const MARK = "\uFEFF";

export interface TextFile {
  /** Without its byte-order mark. In an unknown encoding, each byte beyond ASCII stands as a Latin-1 character. */
  text: string;
  encoding: "UTF-8" | "UTF-16LE" | "UTF-16BE" | "unknown";
  hasMark: boolean;
}

export const NEW_FILE: TextFile = { text: "", encoding: "UTF-8", hasMark: false };

/** Only what the bytes prove counts, so UTF-16 needs its mark. Nothing for a binary file. */
export function asText(bytes: Buffer): TextFile | undefined {
  const wide = ({ fffe: "UTF-16LE", feff: "UTF-16BE" } as const)[bytes.toString("hex", 0, 2)];
  const encoding = wide ?? (isUtf8(bytes) ? "UTF-8" : "unknown");
  const whole =
    encoding === "unknown" ? bytes.toString("latin1") : new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes);
  const hasMark = whole.startsWith(markIn(encoding));
  const file: TextFile = { text: hasMark ? whole.slice(markIn(encoding).length) : whole, encoding, hasMark };
  return whole.includes("\0") || !asBytes(file).equals(bytes) ? undefined : file;
}

export function asBytes({ text, encoding, hasMark }: TextFile): Buffer {
  const whole = hasMark ? markIn(encoding) + text : text;
  if (encoding === "UTF-16BE") return Buffer.from(whole, "utf16le").swap16();
  return Buffer.from(whole, ({ "UTF-8": "utf8", "UTF-16LE": "utf16le", unknown: "latin1" } as const)[encoding]);
}

/** What a model may be shown of it. */
export function readable({ text, encoding }: TextFile): string {
  return encoding === "unknown" ? text.replace(/\P{ASCII}/gu, "\uFFFD") : text;
}

/** A guess, and said to be one. Nothing is ever decoded by it. */
export async function describeEncoding(file: TextFile): Promise<string> {
  const likely = (await import("chardet")).detect(asBytes(file));
  return `is not UTF-8${likely ? ` (it looks like ${likely})` : ""}`;
}

/** ASCII is the same in any encoding that a file without NUL can have. */
export async function requireEncodable(path: string, file: TextFile, ...texts: string[]): Promise<void> {
  if (file.encoding !== "unknown" || texts.every((text) => /^\p{ASCII}*$/u.test(text))) return;
  throw new Refusal(
    "invalid",
    `${path} ${await describeEncoding(file)}, so only ASCII can be matched or written in it. For other characters, use bash with iconv.`,
  );
}

/** A lone carriage return ends a line only in a file that has no line feed. */
export function lineEndsIn(text: string): RegExp {
  return text.includes("\n") ? /\r?\n/g : /\r/g;
}

/** `content` with the line ends of the file that it replaces. */
export function withLineEndsOf(path: string, { text }: TextFile, content: string): string {
  const [ending, ...others] = new Set(text.match(lineEndsIn(text)));
  if (others.length > 0)
    throw new Refusal(
      "conflict",
      `${path} has mixed line ends, which \`write\` would lose. Use \`edit\`, or remove the file first.`,
    );
  return ending === undefined ? content : content.replace(/\r?\n/g, ending);
}

/** A file may have UTF-8's mark and yet a byte that is not UTF-8. */
function markIn(encoding: TextFile["encoding"]): string {
  return encoding === "unknown" ? Buffer.from(MARK).toString("latin1") : MARK;
}
