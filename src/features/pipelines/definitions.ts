// Which pipelines there are: those that are shipped, with the user's own laid over them.

import { join } from "node:path";
import type { ConfigFile } from "../../core/config-file.ts";
import type { Home } from "../../core/home.ts";
import type { Team } from "../../roles/team/team.ts";

/** The stages that code treats in a way of their own. */
export const HOMEWORK = "homework";
export const ARCHITECT = "architect";
export const CRITIC = "critic";
export const GOVERNOR = "governor";

/** Every change is reviewed, so as stages these need no role. */
const DONE_BY_THE_REVIEW = ["tester", "reviewer"];

export interface Stage {
  role: string;
  /** Whatever any other stage changes is thrown away. */
  writes: boolean;
}

export interface PipelineDefinition {
  name: string;
  stages: Stage[];
}

const SHIPPED_PIPELINES: Record<string, { stages: string[]; for: string }> = {
  quick: { stages: ["developer"], for: "a small, clear change" },
  careful: { stages: ["homework", "developer"], for: "a change whose plan they should see first" },
  full: {
    stages: ["developer", "governor"],
    for: "the same, held to the decision records: large, risky, or after a proposal",
  },
  design: { stages: ["architect", "critic"], for: "thinking aloud" },
  research: { stages: ["researcher"], for: "what needs the web" },
  amend: {
    stages: ["architect", "critic", "developer"],
    for: "only if they ask to change an accepted decision record or a protected path",
  },
};

export function definePipelines(
  home: Home,
  { config, faultAt }: ConfigFile,
  team: Team,
): (PipelineDefinition & { for: string })[] {
  return Object.entries({ ...SHIPPED_PIPELINES, ...config.pipelines }).map(([name, written]) => {
    const named = written.stages.filter((role) => team.has(role) || !DONE_BY_THE_REVIEW.includes(role));
    const stages = named.map((role) => {
      const specialist = team.get(role);
      if (!specialist)
        throw faultAt(
          ["pipelines", name],
          `has the stage "${role}", and there is no such role. Add ${join(home.roles, `${role}.md`)}.`,
        );
      return { role, writes: specialist.tools.includes("edit") && role !== HOMEWORK };
    });
    if (stages.length === 0) throw faultAt(["pipelines", name], "has no stage that makes anything. Add `developer`.");
    if (name === "lesson" || name === "plan" || named.lastIndexOf(HOMEWORK) > stages.findIndex(({ writes }) => writes))
      throw faultAt(
        ["pipelines", name],
        "may not be named lesson or plan, and may have homework only before the first role that edits.",
      );
    return { name, stages, for: written.for };
  });
}
