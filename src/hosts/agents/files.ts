import type { Handout } from "../../core/coding-agents.ts";
import { type Run, runScript } from "../sandbox/command.ts";

/** Reads a path and its content on a line each, so that one command writes any number of files. */
const UNPACK = `while IFS= read -r path && read -r content; do
  mkdir -p -- "\${path%/*}" && printf %s "$content" | base64 -d > "$path" && chmod +x "$path" || exit 1
done`;

/** From inside the sandbox, where a link that the agent has left leads nowhere else. */
export async function writeFiles(run: Run, place: string, files: Handout["files"]): Promise<void> {
  const entries = files
    .filter(({ path }) => !path.includes("\n"))
    .map(({ path, content }) => `${place}/${path}\n${content}\n`);
  if (entries.length > 0)
    await runScript(run, { script: UNPACK, args: [], stdin: Buffer.from(entries.join("")), maxBytes: 1000 });
}
