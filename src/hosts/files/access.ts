// Files are read and written inside the sandbox, so no path or link leads out of it.

import { type Run, runScript } from "../sandbox/command.ts";

const MAX_FILE_BYTES = 10_000_000;

const REQUIRE_FILE = `[ -f "$1" ] || { echo "There is no file at \${1#"$PWD"/}. Use bash to list folders." >&2; exit 1; }`;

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

export function load(run: Run, path: string, maxBytes = MAX_FILE_BYTES): Promise<Buffer> {
  return runScript(run, { script: `${REQUIRE_FILE}; cat < "$1"`, args: [path], maxBytes });
}

export async function loadIfThere(run: Run, path: string): Promise<Buffer | undefined> {
  const script = `if [ -f "$1" ]; then printf +; cat < "$1"; fi`;
  const answer = await runScript(run, { script, args: [path], maxBytes: MAX_FILE_BYTES });
  return answer.length > 0 ? answer.subarray(1) : undefined;
}

export async function save(run: Run, path: string, stdin: Buffer): Promise<void> {
  await runScript(run, { script: SAVE, args: [path], stdin, maxBytes: MAX_FILE_BYTES });
}
