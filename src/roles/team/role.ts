// A specialist is a Worker with its own prompt, and only the tools that its file names.

import type { Role } from "../../agent/role.ts";
import type { Tools } from "../../agent/tool.ts";
import type { Specialist } from "../../core/specialists.ts";
import { paragraphs } from "../../core/text.ts";
import type { Store } from "../../store/store.ts";
import { readPrompt } from "../common/prompt.ts";
import { reportFields, workerTools } from "../common/slots.ts";
import { reportTool } from "../worker/report-tool.ts";
import type { WorkerRole } from "../worker/worker.ts";
import { toolsFor } from "../worker/worker-tool.ts";

const FOR_READERS = readPrompt(import.meta.dirname, "stage.md", "../worker/sandbox.md");

export function specialistRole(
  { prompt, tools: abilities }: Specialist,
  worker: WorkerRole,
  store: Pick<Store, "registry">,
): Role {
  const added = workerTools.in(store).flatMap(({ tools, ability }) => (abilities.includes(ability) ? [tools] : []));
  const isReader = !abilities.includes("edit");
  const tools: Tools = Object.assign(toolsFor(abilities, worker.tools), ...added);
  // Whether a stage's changes are kept is its pipeline's to say, so one that may edit can be asked for either.
  tools.report = isReader
    ? reportTool(["check", "options", "lessons", "stakes", "contradicts"])
    : reportTool(["check", "files", "options", "replies", "lessons", "stakes", "contradicts"], reportFields.in(store));
  return {
    ...worker,
    tools,
    instructions: async (step) => paragraphs(isReader ? FOR_READERS : await worker.instructions(step), prompt),
  };
}
