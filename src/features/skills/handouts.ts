// Another coding agent has no `skill` tool, so the team's skills come to it as files.

import { hash } from "node:crypto";
import type { Handout } from "../../core/coding-agents.ts";
import { SKILL_FILE } from "../../core/skills.ts";
import { clip } from "../../core/text.ts";
import type { Skill } from "./skills.ts";
import { filesOf } from "./skills.ts";

/** All are copied before any is wanted. */
const MOST = { skills: 50, characters: 20_000_000 };

export function handoutsOf(skills: Skill[], given: Set<string>): Handout[] {
  const handouts: Handout[] = [];
  let room = MOST.characters;
  for (const skill of skills.slice(0, MOST.skills)) {
    const folder = `skills/${skill.name.replace(/[^\w-]/g, "_")}-${hash("sha256", skill.name).slice(0, 8)}`;
    const files = given.has(folder) ? [] : filesOrNone(skill);
    const size = files.reduce((sum, { content }) => sum + content.length, 0);
    if (files.length === 0 || size > room) continue;
    room -= size;
    const about = `A skill, to read before a task that it is for. ${clip(skill.description, 300)}`;
    handouts.push({ folder, files, start: SKILL_FILE, about });
  }
  return handouts;
}

/** One that is too large must not hold up work that has no use for it. */
function filesOrNone(skill: Skill): Handout["files"] {
  try {
    return filesOf(skill);
  } catch {
    return [];
  }
}
