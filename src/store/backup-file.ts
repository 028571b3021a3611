// A backup is gzipped lines of JSON: a head, then for each table a line with its name and its rows, then an end.
// PostgreSQL itself writes and reads the rows, so any version of it takes what any other gave.

import { createReadStream, createWriteStream } from "node:fs";
import { open, rename } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { z } from "zod";
import { requireRoomForBackup } from "../core/disk.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import { claimDraft, removeDeadDrafts } from "./drafts.ts";

const FORMAT = "drover backup 1";

const head = z.object({
  format: z.literal(FORMAT),
  at: z.iso.datetime(),
  /** The last one that its tables have been through. */
  migration: z.string(),
  sequences: z.record(z.string(), z.string()),
  /** Those of the home, in base64, by their paths in it. */
  files: z.record(z.string().regex(/^(?!\/)(?!.*(^|\/)\.\.(\/|$))/), z.base64()),
  /** What is missing from its config.yaml. */
  withheld: z.array(z.string()).default([]),
});

export type Head = Omit<z.infer<typeof head>, "format">;

export type HomeFiles = Pick<Head, "files" | "withheld">;

/** `rows` is a JSON array. */
export interface Batch {
  table: string;
  rows: string;
}

/** The file appears whole or not at all, and only its owner can read it. */
export async function writeBackup(file: string, fields: Head, batches: AsyncIterable<Batch>): Promise<void> {
  async function* lines(): AsyncGenerator<string> {
    yield `${JSON.stringify({ format: FORMAT, ...fields })}\n`;
    for await (const { table, rows } of batches) yield `${JSON.stringify(table)}\t${rows.replace(/[\r\n]/g, " ")}\n`;
    yield "end\n";
  }
  const gzip = createGzip({ level: 3 });
  // A failure to read reaches the writer through `gzip`.
  const reading = pipeline(lines, gzip).catch(() => {});
  await writeWhole(file, gzip).finally(() => {
    gzip.destroy();
    return reading;
  });
}

export async function writeWhole(file: string, content: AsyncIterable<Uint8Array>): Promise<void> {
  // Its size is not known beforehand.
  async function* whileThereIsRoom(): AsyncGenerator<Uint8Array> {
    for await (const chunk of content) {
      requireRoomForBackup(dirname(file), chunk.length, "Make room there, or choose a folder on another disk.");
      yield chunk;
    }
  }
  try {
    await removeDeadDrafts(dirname(file));
    const { draft, release } = claimDraft(file);
    await pipeline(whileThereIsRoom, createWriteStream(draft, { flush: true, flags: "r+" }))
      .then(() => rename(draft, file))
      .finally(release);
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new Refusal(
      "unavailable",
      `Cannot write ${file} (${messageOf(error)}). Choose a folder of yours that has room.`,
    );
  }
}

/** Reads all of it, which checks gzip's checksum. */
export async function verifyBackup(file: string): Promise<Head> {
  await open(file).then(
    (handle) => handle.close(),
    (error: unknown) => Promise.reject(new Refusal("not_found", `Cannot read ${file} (${messageOf(error)}).`)),
  );
  let [first, last]: (string | undefined)[] = [];
  try {
    for await (const line of linesOf(file)) [first, last] = [first ?? line, line];
    if (last !== "end") throw new Error("its end is missing");
    return head.parse(JSON.parse(first ?? ""));
  } catch (error) {
    const reason =
      error instanceof z.ZodError || error instanceof SyntaxError ? "it does not begin like one" : messageOf(error);
    throw new Refusal(
      "invalid",
      `${file} is damaged, or is no backup of Drover's (${reason}). Nothing was changed. Try an earlier one.`,
    );
  }
}

export async function* batchesIn(file: string): AsyncGenerator<Batch> {
  for await (const line of linesOf(file)) {
    const tab = line.startsWith('"') ? line.indexOf("\t") : -1;
    if (tab !== -1) yield { table: JSON.parse(line.slice(0, tab)), rows: line.slice(tab + 1) };
  }
}

async function* linesOf(file: string): AsyncGenerator<string> {
  const text = createGunzip();
  const reading = pipeline(createReadStream(file), text);
  reading.catch(() => {});
  // `readline` also ends a line at U+2028, which JSON may hold as it is.
  let parts: string[] = [];
  for await (const chunk of text.setEncoding("utf8")) {
    const [rest = "", ...more] = (chunk as string).split("\n");
    parts.push(rest);
    for (const next of more) {
      yield parts.join("");
      parts = [next];
    }
  }
  await reading;
}
