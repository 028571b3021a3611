// What a Worker is told of the browser: one line, and the rest when it asks.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { SkillHead } from "../../core/skills.ts";

export const BROWSER_SKILL: SkillHead = {
  name: "browser",
  description: "Open, use and screenshot web pages with `playwright-cli`",
};

export function browserSkillText(): string {
  return readFileSync(join(import.meta.dirname, "skill.md"), "utf8").trim();
}
