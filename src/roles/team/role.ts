// A specialist is a Worker with its own prompt, and only the tools that its file names.

import type { Role } from "../../agent/role.ts";
import type { Tools } from "../../agent/tool.ts";
import type { Ability, Specialist } from "../../core/pipelines.ts";
import { paragraphs } from "../../core/text.ts";
import type { Store } from "../../store/store.ts";
import { readPrompt } from "../prompt.ts";
import { reportFields, workerTools } from "../slots.ts";
import { reportTool } from "../worker/report-tool.ts";
import { WEB_TOOLS } from "./web-tools.ts";

const FOR_READERS = readPrompt(import.meta.dirname, "stage.md", "../worker/sandbox.md");

const TOOLS_OF: Record<Exclude<Ability, "platforms">, string[]> = {
  read: ["read", "recall", "open_attachment"],
  shell: ["bash", "job"],
  edit: ["write", "edit", "open_pull_request"],
  delegate: ["delegate", "job"],
  web: Object.keys(WEB_TOOLS),
  lesson: [],
};

/** `outward` are the names of the Worker's tools on platforms and accounts. */
export function specialistRole(
  { prompt, tools: abilities }: Specialist,
  worker: Role,
  outward: string[],
  store: Pick<Store, "registry">,
): Role {
  const added = workerTools.in(store).flatMap(({ tools, ability }) => (abilities.includes(ability) ? [tools] : []));
  const isReader = !abilities.includes("edit");
  const names = [
    "report",
    "coding_agent",
    ...abilities.flatMap((ability) => (ability === "platforms" ? outward : TOOLS_OF[ability])),
  ];
  const own = Object.entries({ ...worker.tools, ...WEB_TOOLS }).filter(([name]) => names.includes(name));
  const tools: Tools = Object.assign(Object.fromEntries(own), ...added);
  // Whether a stage's changes are kept is its pipeline's to say, so one that may edit can be asked for either.
  tools.report = isReader
    ? reportTool(["options", "lessons", "stakes", "contradicts"])
    : reportTool(["check", "files", "options", "lessons", "stakes", "contradicts"], reportFields.in(store));
  return {
    ...worker,
    tools,
    instructions: async (step) => paragraphs(isReader ? FOR_READERS : await worker.instructions(step), prompt),
  };
}
