// What a repository tells agents: its AGENTS.md files, or CLAUDE.md where a folder has only that, and its skills.
// All are read inside the sandbox, where a link can lead nowhere.

import { posix } from "node:path";
import { Refusal } from "../../core/errors.ts";
import type { HostTask } from "../../core/jobs.ts";
import { listSkills, readSkillHead, SKILL_FILE, SKILL_PLACES } from "../../core/skills.ts";
import { clip, decodeText, fenced, paragraphs } from "../../core/text.ts";
import { BROWSER_SKILL, browserSkillText } from "../browser/skill.ts";
import { type Run, runScript } from "../sandbox/command.ts";
import type { Workspace } from "./workspace.ts";

const MAX_GUIDE_CHARACTERS = 64_000;
/** With the page that it follows, it must not be far over what a tool result shows whole. */
const MAX_NESTED_CHARACTERS = 8000;
const HEAD_BYTES = 8000;

const FIND_GUIDES = `git ls-files -z ':(glob,icase)**/AGENTS.md' ':(glob,icase)**/CLAUDE.md'`;
const FIND_SKILLS = `shopt -s nullglob nocaseglob
for place; do for file in "$place"/*/${SKILL_FILE.slice(0, -1)}[d]; do printf '%s\\0' "$file"; head -c ${HEAD_BYTES} "$file" | base64; printf '\\0'; done; done`;

/** Returns what to tell the Worker before its first step, and remembers the rest for when it needs that. */
export async function surveyGuides(run: Run, workspace: Workspace): Promise<string> {
  const listing = await runScript(run, {
    script: `${FIND_GUIDES}; printf '/\\0'; ${FIND_SKILLS}`,
    args: SKILL_PLACES,
    maxBytes: 20_000_000,
  });
  const entries = listing.toString().split("\0");
  const paths = entries.slice(0, entries.indexOf("/")).sort((a, b) => a.localeCompare(b, "en"));
  const guides = [...Map.groupBy(paths, (path) => posix.dirname(path)).values()].flatMap(([first]) => first ?? []);
  const top = guides.find((path) => !path.includes("/"));
  const nested = guides.filter((path) => path !== top);

  const found = entries.slice(paths.length + 1);
  const skills = found.flatMap((path, index) => {
    const content = index % 2 === 0 ? found[index + 1] : undefined;
    const head =
      content === undefined
        ? undefined
        : readSkillHead(posix.basename(posix.dirname(path)), decodeText(Buffer.from(content, "base64")));
    return head ? { ...head, path } : [];
  });
  const distinct = [...Map.groupBy(skills, ({ name }) => name).values()].flatMap(([first]) => first ?? []);
  workspace.remember({ guides: nested, skills: Object.fromEntries(distinct.map(({ name, path }) => [name, path])) });
  return paragraphs(
    (top && (await showGuide(run, top, "The repository's", MAX_GUIDE_CHARACTERS))) ||
      "The repository has no AGENTS.md at its top.",
    nested.length > 0 &&
      `These hold for their own folders. Read one before you change anything there: ${clip(nested.join(", "), 2000)}`,
    listSkills("The repository has skills.", distinct),
    !distinct.some(({ name }) => name === BROWSER_SKILL.name) && listHostSkills(workspace),
  );
}

/** They hold nothing private, so any work may have them. */
export function listHostSkills({ site }: Workspace): string | false {
  return listSkills("This machine has skills.", site.hasBrowser ? [BROWSER_SKILL] : []);
}

/** Who reads, and in which of its windows. A new one may have lost what an earlier one held. */
export interface Reader {
  agent: string;
  window: number;
}

/** Those over a file that are not in the reader's window, the outermost first. */
export async function guidesOver(
  run: Run,
  workspace: Workspace,
  file: string,
  { agent, window }: Reader,
): Promise<string> {
  const path = posix.relative(workspace.site.seen.files, file);
  const earlier = workspace.shownGuides.get(agent);
  const known = earlier?.window === window ? earlier.paths : new Set<string>();
  workspace.shownGuides.set(agent, { window, paths: known });
  const due = (workspace.state.guides ?? []).filter(
    (guide) => path.startsWith(`${posix.dirname(guide)}/`) && !known.has(guide),
  );
  const shown: (string | undefined)[] = [];
  for (const guide of due.sort((a, b) => a.length - b.length)) {
    known.add(guide);
    if (guide !== path) shown.push(await showGuide(run, guide, "In this folder there holds", MAX_NESTED_CHARACTERS));
  }
  return paragraphs(...shown);
}

/** One with `files` is not the repository's, and is first put where the Worker can run its scripts. */
export async function loadSkill(
  run: Run,
  workspace: Workspace,
  { name, files }: HostTask & { kind: "skill" },
): Promise<string> {
  const known = workspace.state.skills ?? {};
  const own = Object.hasOwn(known, name) ? known[name] : undefined;
  if (!own && !files && name === BROWSER_SKILL.name && workspace.site.hasBrowser) return browserSkillText();
  if (!own && !files)
    throw new Refusal("not_found", `There is no skill "${clip(name, 100)}". Name one as it was listed.`);
  const folder = own ? posix.dirname(own) : `${workspace.site.seen.temporary}/skills/${name.replace(/[^\w-]/g, "_")}`;
  for (const { path, content } of own ? [] : (files ?? [])) {
    const script = `mkdir -p -- "\${1%/*}" && base64 -d > "$1" && chmod +x "$1"`;
    await runScript(run, { script, args: [`${folder}/${path}`], stdin: Buffer.from(content), maxBytes: 1000 });
  }
  const text = await readStart(run, own ?? `${folder}/${SKILL_FILE}`, MAX_GUIDE_CHARACTERS);
  return paragraphs(`This skill is in ${folder}, where its relative paths start.`, text);
}

async function showGuide(run: Run, path: string, lead: string, characters: number): Promise<string | undefined> {
  const guide = await readStart(run, path, characters + 1);
  return (
    guide &&
    paragraphs(
      `${lead} ${path}, which you follow:`,
      fenced(clip(guide, characters)),
      guide.length > characters && "It goes on: read the rest from the file.",
    )
  );
}

async function readStart(run: Run, path: string, characters: number): Promise<string> {
  const maxBytes = 4 * characters;
  const script = `if [ -f "$1" ]; then head -c ${maxBytes} < "$1"; fi`;
  return decodeText(await runScript(run, { script, args: [path], maxBytes }))
    .replace(/\r\n?/g, "\n")
    .trim();
}
