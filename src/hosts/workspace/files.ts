// The file tools. Their reading and writing happens inside the sandbox, so no path or link leads out of it.

import { Refusal } from "../../core/errors.ts";
import type { HostTask } from "../../core/jobs.ts";
import { clip, count, lines } from "../../core/text.ts";
import { type Run, runScript } from "../sandbox/command.ts";
import type { Assignment } from "./assignment.ts";
import { replaceOnce, usesCrlf } from "./edit.ts";

const MAX_FILE_BYTES = 10_000_000;
/** With its footer, a page must fit in what a tool result shows whole. */
const PAGE_CHARACTERS = 11_500;
const LONGEST_LINE = 2000;

const REQUIRE_FILE = `[ -f "$1" ] || { echo "There is no file at $1. Use bash to list folders." >&2; exit 1; }`;

// By way of a copy, so that a crash leaves the old file or the new one. A link stays a link, and the mode is kept.
const SAVE = `set -e
[ ! -d "$1" ] || { echo "$1 is a folder." >&2; exit 1; }
mkdir -p -- "$(dirname -- "$1")"
file=$1 hops=0
# Not readlink -f, which on macOS is missing, or fails if the link leads to no file yet.
while [ -L "$file" ]; do
  [ $((hops += 1)) -le 40 ] || { echo "$1 is a link that leads in a circle." >&2; exit 1; }
  target=$(readlink -- "$file")
  case $target in /*) file=$target ;; *) file=$(dirname -- "$file")/$target ;; esac
done
draft=$(dirname -- "$file")/.drover-saving
trap 'rm -f -- "$draft"' EXIT
if [ -e "$file" ]; then cp -p -- "$file" "$draft"; fi
cat > "$draft"
mv -f -- "$draft" "$file"`;

type TaskOf<Kind> = Extract<HostTask, { kind: Kind }>;

export async function readPage(run: Run, { path, offset = 1, limit = Infinity }: TaskOf<"read">): Promise<string> {
  const file = await load(run, path);
  if (file.includes(0)) throw new Refusal("invalid", `${path} is a binary file of ${count(file.length, "byte")}.`);
  if (file.length === 0) return "[The file is empty.]";

  const all = file
    .toString()
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
  if (offset > all.length) throw new Refusal("invalid", `${path} has only ${count(all.length, "line")}.`);
  const page: string[] = [];
  let room = PAGE_CHARACTERS;
  for (const line of all.slice(offset - 1, offset - 1 + limit)) {
    const shown = line.length > LONGEST_LINE ? `${clip(line, LONGEST_LINE)} [line cut; use bash for the rest]` : line;
    room -= shown.length + 1;
    if (room < 0) break;
    page.push(shown);
  }
  const last = offset + page.length - 1;
  const more = `[Lines ${offset}-${last} of ${all.length}. Read on with offset ${last + 1}.]`;
  return lines(page.join("\n"), last < all.length && more) || "[Only blank lines.]";
}

export async function writeWhole(run: Run, { path, content }: TaskOf<"write">): Promise<string> {
  const script = `if [ -f "$1" ]; then head -c 65536 -- "$1"; fi`;
  const before = await runScript(run, { script, args: [path], maxBytes: MAX_FILE_BYTES });
  const keepsCrlf = usesCrlf(before.toString()) && !content.includes("\r");
  await save(run, path, Buffer.from(keepsCrlf ? content.replaceAll("\n", "\r\n") : content));
  return `Wrote ${path}${keepsCrlf ? ", keeping its CRLF line endings" : ""}.`;
}

export async function editInPlace(run: Run, task: TaskOf<"edit">): Promise<string> {
  await save(run, task.path, replaceOnce(await load(run, task.path), task.old, task.new));
  return `Edited ${task.path}.`;
}

/** Outside the clone, so that it is in no commit. Its sender chose its name. */
export async function placeAttachment(run: Run, { attachment }: Assignment): Promise<string> {
  if (!attachment) throw new Refusal("not_found", "That file has been deleted.");
  const name = `${attachment.id}-${attachment.name.replace(/[^\p{L}\p{N}._-]+/gu, "_").slice(-60)}`;
  const script = `cat > "$TMPDIR/$1" && printf %s "$TMPDIR/$1"`;
  const path = await runScript(run, { script, args: [name], stdin: Buffer.from(attachment.content), maxBytes: 10_000 });
  return `It is at ${path}`;
}

function load(run: Run, path: string): Promise<Buffer> {
  return runScript(run, { script: `${REQUIRE_FILE}; cat < "$1"`, args: [path], maxBytes: MAX_FILE_BYTES });
}

async function save(run: Run, path: string, stdin: Buffer): Promise<void> {
  await runScript(run, { script: SAVE, args: [path], stdin, maxBytes: MAX_FILE_BYTES });
}
