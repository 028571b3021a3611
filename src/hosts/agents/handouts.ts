import type { Handout } from "../../core/coding-agents.ts";
import { lines } from "../../core/text.ts";
import type { Run } from "../sandbox/command.ts";
import { writeFiles } from "./files.ts";

/** Puts them under `place`, from inside the sandbox. Returns what to tell the agent. */
export async function handOut(run: Run, place: string, handouts: Handout[]): Promise<string | false> {
  if (handouts.length === 0) return false;
  const files = handouts.flatMap(({ folder, files }) =>
    files.map(({ path, content }) => ({ path: `${folder}/${path}`, content })),
  );
  await writeFiles(run, place, files);
  return lines(
    "These files are for you:",
    ...handouts.map(({ folder, start, about }) => `- ${place}/${folder}/${start}: ${about}`),
  );
}
