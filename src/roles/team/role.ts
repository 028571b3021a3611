// A specialist is a Worker with its own prompt, and only the tools that its file names.

import type { Role } from "../../agent/role.ts";
import type { Tools } from "../../agent/tool.ts";
import type { Ability, Specialist } from "../../core/pipelines.ts";
import { paragraphs } from "../../core/text.ts";
import { writeLesson } from "../../features/lessons/lesson-tool.ts";
import { readPrompt } from "../prompt.ts";
import { WEB_TOOLS } from "./web-tools.ts";

const FOR_READERS = readPrompt(import.meta.dirname, "stage.md", "../worker/sandbox.md");

const TOOLS_OF: Record<Exclude<Ability, "platforms">, string[]> = {
  read: ["read", "recall", "open_attachment", "skill"],
  shell: ["bash", "job"],
  edit: ["write", "edit", "open_pull_request"],
  delegate: ["delegate", "job"],
  web: Object.keys(WEB_TOOLS),
  lesson: ["write_lesson"],
};

/** `outward` are the names of the Worker's tools on platforms and accounts. */
export function specialistRole({ prompt, tools: abilities }: Specialist, worker: Role, outward: string[]): Role {
  const names = [
    "report",
    "coding_agent",
    ...abilities.flatMap((ability) => (ability === "platforms" ? outward : TOOLS_OF[ability])),
  ];
  const all: Tools = { ...worker.tools, ...WEB_TOOLS, write_lesson: writeLesson };
  const tools = Object.fromEntries(Object.entries(all).filter(([name]) => names.includes(name)));
  return {
    ...worker,
    tools,
    instructions: async (step) =>
      paragraphs(abilities.includes("edit") ? await worker.instructions(step) : FOR_READERS, prompt),
  };
}
