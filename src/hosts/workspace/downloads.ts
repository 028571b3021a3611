// What work in a scratch folder leaves for its person.
import { posix } from "node:path";
import { Refusal } from "../../core/errors.ts";
import type { Download } from "../../core/work.ts";
import { type Run, runScript } from "../sandbox/command.ts";
import { splitAtNul } from "../system/program.ts";

const MAX_FILES = 50;
const MAX_BYTES = 25_000_000;

const LIST = `find . -mindepth 1 \\( -name '.*' -o -name node_modules -o -name __pycache__ -o -name venv \\) -prune -o -type f -print0`;
const ADVICE = "Name the ones that are the result in `files`, or pack them into one archive.";

/** The files that the Worker names, or else all that it has left. */
export async function gatherDownloads(run: Run, named: string[] | undefined): Promise<Download[]> {
  const listed = named ?? splitAtNul((await runScript(run, { script: LIST, maxBytes: 10_000_000 })).toString()).sort();
  const paths = [...new Set(listed.map((path) => posix.normalize(path)))];
  if (paths.length > MAX_FILES) throw new Refusal("too_large", `The folder holds over ${MAX_FILES} files. ${ADVICE}`);

  const downloads: Download[] = [];
  let room = MAX_BYTES;
  for (const path of paths) {
    if (/^(\/|\.\.(\/|$))|\p{Cc}/u.test(path))
      throw new Refusal("invalid", `${JSON.stringify(path)} is not a plain path inside the working folder.`);
    const script = `[ -f "$1" ] || { echo "There is no file at $1." >&2; exit 1; }; cat < "$1"`;
    const content = await runScript(run, { script, args: [path], maxBytes: room }).catch((error: unknown) => {
      throw error instanceof Refusal && error.code === "too_large"
        ? new Refusal("too_large", `The files hold over 25 MB. ${ADVICE}`)
        : error;
    });
    room -= content.length;
    downloads.push({ path, content });
  }
  return downloads;
}
