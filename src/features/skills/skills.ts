// The skills that are not in a work item's repository: those in folders of this machine, and those that Drover has saved.

import { existsSync, globSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { type Step, type Tool, tool, UNLISTED } from "../../agent/tool.ts";
import { OWNER } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { readSkillHead, SKILL_FILE, SKILL_PLACES, type SkillHead } from "../../core/skills.ts";
import { decodeText } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { runOnHost } from "../../roles/worker/own-work.ts";
import { savedSkills, skillFileOf } from "./procedures.ts";
import type { Procedure } from "./tables.ts";

const MOST = { files: 300, bytes: 10_000_000 };

type FolderSkill = SkillHead & { file: string };
export type Skill = FolderSkill | Procedure;

/** So that a new folder needs no restart, and a step no walk through all of them. */
const onDisk = new LRUCache<string, FolderSkill[]>({ max: 50, ttl: 2000, memoMethod: (folder) => readFolder(folder) });

export function skillFoldersOf(home: Home, person: string): string[] {
  const personal = [...SKILL_PLACES, ".config/opencode/skills"].map((place) => join(homedir(), place));
  return [home.skills, ...(person === OWNER.id ? personal : [])];
}

export function skillsIn(folders: string[]): FolderSkill[] {
  return folders.flatMap((folder) => onDisk.memo(folder));
}

/** Work that answers in public gets none. */
export async function skillsFor({ tx, agent }: Pick<Step, "tx" | "agent">, home: Home): Promise<Skill[]> {
  const row = tx.db
    .selectFrom("work")
    .select(["origin", "repo", "isPublic", "sharedWith"])
    .where("id", "=", agent.work);
  const { origin, repo, isPublic, sharedWith }: Pick<Work, "origin" | "repo" | "isPublic" | "sharedWith"> =
    await row.executeTakeFirstOrThrow();
  if (isPublic || sharedWith === "public") return [];
  const all: Skill[] = [
    ...(repo ? await savedSkills(tx, repo.path) : []),
    ...skillsIn(skillFoldersOf(home, origin.person.id)),
  ];
  return [...Map.groupBy(all, ({ name }) => name).values()].flatMap(([first]) => first ?? []);
}

export function skillTool(home: Home): Tool<{ name: string }> {
  return tool({
    description: "Load a skill, if your task lists any: its instructions, and where its files are.",
    input: z.object({ name: z.string().trim().max(100) }),
    effect: UNLISTED,
    async run({ name }, step) {
      const skill = (await skillsFor(step, home)).find((each) => each.name === name);
      return runOnHost(step, { kind: "skill", name, files: skill && filesOf(skill) });
    },
  });
}

function readFolder(folder: string): FolderSkill[] {
  // A skill's folder is often a link into a checkout.
  const files = existsSync(folder) ? globSync("*/*.[mM][dD]", { cwd: folder }) : [];
  return files
    .filter((file) => basename(file).toUpperCase() === SKILL_FILE.toUpperCase())
    .sort()
    .flatMap((name) => {
      const file = join(folder, name);
      const head = isFile(file) && readSkillHead(dirname(name), decodeText(readFileSync(file)));
      return head ? { ...head, file } : [];
    });
}

/** Hidden files, such as .env, stay where they are. */
export function filesOf(skill: Skill): { path: string; content: string }[] {
  if ("steps" in skill) return [{ path: SKILL_FILE, content: Buffer.from(skillFileOf(skill)).toString("base64") }];
  const folder = dirname(skill.file);
  const paths = globSync("**", { cwd: folder, exclude: ["**/node_modules"] }).filter((path) =>
    isFile(join(folder, path)),
  );
  if (paths.length > MOST.files || paths.reduce((sum, path) => sum + statSync(join(folder, path)).size, 0) > MOST.bytes)
    throw new Refusal(
      "too_large",
      `The skill in ${folder} has over 300 files or 10 MB. Tell the person, and do without it.`,
    );
  return paths.map((path) => ({
    path: path === basename(skill.file) ? SKILL_FILE : path,
    content: readFileSync(join(folder, path), "base64"),
  }));
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}
