// Another coding agent has none of Drover's tools, so its screenshots and the team's skills come to it as files.

import { hash } from "node:crypto";
import { getAgent } from "../../agent/agents.ts";
import { loadWindow } from "../../agent/transcript.ts";
import { picturesIn } from "../../context/images.ts";
import type { Handout } from "../../core/coding-agents.ts";
import type { Home } from "../../core/home.ts";
import type { WorkId } from "../../core/ids.ts";
import { SKILL_FILE } from "../../core/skills.ts";
import { clip } from "../../core/text.ts";
import { filesOf, type Skill, skillsFor } from "../../features/skills/skills.ts";
import type { Store } from "../../store/store.ts";
import { getWork } from "../../work/items.ts";

/** All are copied before any is wanted. */
const MOST = { skills: 50, characters: 20_000_000 };

export async function handoutsFor(store: Store, home: Home, work: WorkId, given: Set<string>): Promise<Handout[]> {
  const { pictures, skills } = await store.transact("work", async (tx) => {
    const agent = await getAgent(tx, (await getWork(tx, work)).worker);
    return {
      pictures: await picturesIn(tx, await loadWindow(tx, agent)),
      skills: await skillsFor({ tx, agent }, home),
    };
  });
  const handouts = pictures.map(({ mediaType, data }): Handout => {
    const [start, content] = [mediaType.replace("/", "."), Buffer.from(data).toString("base64")];
    const about = "An image that the person attached. Look at it";
    return { folder: `images/${idOf(content)}`, files: [{ path: start, content }], start, about };
  });
  let room = MOST.characters;
  for (const skill of skills.slice(0, MOST.skills)) {
    const folder = `skills/${skill.name.replace(/[^\w-]/g, "_")}-${idOf(skill.name)}`;
    const files = given.has(folder) ? [] : filesOrNone(skill);
    const size = files.reduce((sum, { content }) => sum + content.length, 0);
    if (files.length === 0 || size > room) continue;
    room -= size;
    const about = `A skill, to read before a task that it is for. ${clip(skill.description, 300)}`;
    handouts.push({ folder, files, start: SKILL_FILE, about });
  }
  return handouts.filter(({ folder }) => !given.has(folder));
}

/** One that is too large must not hold up work that has no use for it. */
function filesOrNone(skill: Skill): Handout["files"] {
  try {
    return filesOf(skill);
  } catch {
    return [];
  }
}

function idOf(text: string): string {
  return hash("sha256", text).slice(0, 8);
}
