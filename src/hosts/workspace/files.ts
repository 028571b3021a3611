// The file tools.

import { Refusal } from "../../core/errors.ts";
import { imageTypeOf } from "../../core/images.ts";
import { found, type ResultWith, said } from "../../core/job-kinds.ts";
import { count, lines } from "../../core/text.ts";
import { load, loadIfThere, save } from "../files/access.ts";
import { type Edit, replace } from "../files/edit.ts";
import { linesOf, pageOf, requireNoPageMarks } from "../files/pages.ts";
import { requireShowable } from "../files/picture.ts";
import {
  asBytes,
  asText,
  describeEncoding,
  NEW_FILE,
  readable,
  requireEncodable,
  type TextFile,
  withLineEndsOf,
} from "../files/text-file.ts";
import { type Run, runScript } from "../sandbox/command.ts";
import type { Assignment } from "./assignment.ts";
import type { Workspace } from "./workspace.ts";

/** `path` is absolute, and `name` is how the model wrote it. */
export interface Target {
  run: Run;
  workspace: Workspace;
  path: string;
  name: string;
  agent: string;
}

type Wanted = Parameters<typeof pageOf>[1];

export async function readFile(
  target: Target,
  wanted: Wanted,
): Promise<ResultWith<{ kind: "picture"; name: string; content: Uint8Array }>> {
  const { run, path, name } = target;
  const content = await load(run, path);
  if (!imageTypeOf(content)) return said(await readPage(target, requireText(name, content), wanted));
  return found({ kind: "picture", name, content }, `An image of ${requireShowable(name, content)}, which follows.`);
}

async function readPage(target: Target, file: TextFile, wanted: Wanted): Promise<string> {
  const { workspace } = target;
  const page = pageOf(readable(file), wanted);
  const earlier = workspace.readings.get(keyOf(target));
  // Lines that have come or gone have moved the others.
  const seen = earlier?.lineCount === page.lineCount ? earlier.seen : [];
  workspace.readings.set(keyOf(target), { lineCount: page.lineCount, seen: new Set([...seen, ...page.shown]) });
  const isUnknown = file.encoding === "unknown";
  return lines(
    isUnknown && `[It ${await describeEncoding(file)}, so \uFFFD stands for each byte beyond ASCII.]`,
    page.text,
  );
}

export async function writeWhole(target: Target, content: string): Promise<string> {
  const { run, path, name, workspace } = target;
  const before = await loadIfThere(run, path);
  const file = before ? requireText(name, before, " To replace it, remove it first.") : NEW_FILE;
  const reading = before && workspace.readings.get(keyOf(target));
  const unread = reading ? reading.lineCount - reading.seen.size : 0;
  if (unread > 0)
    throw new Refusal(
      "conflict",
      `You have read only part of ${name}, so this would lose ${count(unread, "line")}. Use \`edit\`, read the rest, or remove the file first.`,
    );
  requireNoPageMarks(file.text, content);
  await requireEncodable(name, file, content);
  const text = withLineEndsOf(name, file, file.hasMark ? content.replace(/^\uFEFF/, "") : content);
  await save(run, path, asBytes({ ...file, text }));
  const seen = new Set(linesOf(text).map((_, index) => index + 1));
  workspace.readings.set(keyOf(target), { lineCount: seen.size, seen });
  return `Wrote ${name}.`;
}

export async function editInPlace({ run, path, name }: Target, edit: Edit): Promise<string> {
  const file = requireText(name, await load(run, path));
  requireNoPageMarks(file.text, edit.new);
  await requireEncodable(name, file, edit.old, edit.new);
  const { text, starts } = replace(file.text, edit);
  // In encodings such as Shift JIS, the second byte of a character may look like a letter.
  if (file.encoding === "unknown" && edit.old >= "0" && starts.some((start) => file.text.charCodeAt(start - 1) > 127))
    throw new Refusal(
      "invalid",
      `${name} ${await describeEncoding(file)}, and \`old\` may start inside a character. Start it elsewhere.`,
    );
  await save(run, path, asBytes({ ...file, text }));
  return `Edited ${name}${edit.all ? ` in ${count(starts.length, "place")}` : ""}.`;
}

function keyOf({ agent, path }: Target): string {
  return `${agent} ${path}`;
}

function requireText(name: string, bytes: Buffer, advice = ""): TextFile {
  const file = asText(bytes);
  if (!file) throw new Refusal("invalid", `${name} is a binary file of ${count(bytes.length, "byte")}.${advice}`);
  return file;
}

/** Outside the clone, so that it is in no commit. Its sender chose its name. */
export async function placeAttachment(run: Run, { attachment }: Assignment): Promise<string> {
  if (!attachment) throw new Refusal("not_found", "That file has been deleted.");
  const name = `${attachment.id}-${attachment.name.replace(/[^\p{L}\p{N}._-]+/gu, "_").slice(-60)}`;
  const script = `cat > "$TMPDIR/$1" && printf %s "$TMPDIR/$1"`;
  const path = await runScript(run, { script, args: [name], stdin: Buffer.from(attachment.content), maxBytes: 10_000 });
  return `It is at ${path}`;
}
