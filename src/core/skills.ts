// A skill is a folder with a SKILL.md, whose head says what it is for.

import { isMap, parseDocument } from "yaml";
import { flag } from "./config-values.ts";
import { clip, lines, oneLine, printable, splitFrontMatter } from "./text.ts";
import { AS_TYPED } from "./yaml-file.ts";

export const SKILL_FILE = "SKILL.md";

/** Under a repository's top, or a user's home. Where two skills share a name, the earlier place wins. */
export const SKILL_PLACES = [".agents", ".claude", ".codex", ".gemini", ".github", ".cursor", ".opencode"].map(
  (folder) => `${folder}/skills`,
);

const LONGEST_DESCRIPTION = 1024;
/** Past this, the rest stand by name alone. */
const LISTING_CHARACTERS = 12_000;

export interface SkillHead {
  name: string;
  description: string;
}

/** Nothing for one that says that no model is to pick it. */
export function readSkillHead(folder: string, saved: string): SkillHead | undefined {
  const { head, body } = splitFrontMatter(printable(saved.replace(/[\u00A0\v\f\x85\u2028\u2029]/g, " ")));
  const field = (key: string): string => oneLine(fieldOf(head, key));
  const isOff = field("disable-model-invocation");
  if (isOff && flag.safeParse(isOff).data !== false) return undefined;
  const description = field("description") || oneLine(body.trim().split("\n\n")[0] ?? "");
  return { name: clip(field("name") || folder, 100), description: clip(description, LONGEST_DESCRIPTION) };
}

/** People write descriptions with a colon in them, which is no YAML, and other agents take those. */
function fieldOf(head: string, key: string): string {
  const [, typed = ""] = new RegExp(`^${key} *:(.*(?:\n+[ \t].*)*)`, "m").exec(head) ?? [];
  for (const source of [head, `${key}: ${typed}`]) {
    const { errors, contents } = parseDocument(source, AS_TYPED);
    const value = errors.length === 0 && isMap(contents) && (contents.get(key) ?? "");
    if (typeof value === "string") return value;
  }
  return typed;
}

export function listSkills(heading: string, skills: SkillHead[]): string | false {
  let room = LISTING_CHARACTERS;
  const items = skills.slice(0, 500).map(({ name, description }) => {
    room -= description.length;
    return room > 0 ? `- ${name}: ${description}` : `- ${name}`;
  });
  return (
    skills.length > 0 && lines(`${heading} Before a task that one of them is for, load it with \`skill\`:`, ...items)
  );
}
