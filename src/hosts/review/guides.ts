// What a repository tells those who review a change. It is read from a commit that no Worker has written.

import { posix } from "node:path";
import { clip, decodeText, fenced, paragraphs } from "../../core/text.ts";
import { git } from "../git/git.ts";
import { readBytes } from "../git/three-way.ts";
import { splitAtNul } from "../system/program.ts";

const GUIDE = /^(?<mode>\d+) blob \w+\t(?<path>(?<folder>.*\/|)(?:REVIEW|AGENTS|CLAUDE)\.md)$/is;
const LINK_MODE = "120000";
const MOST_CHARACTERS = { each: 20_000, all: 60_000 };

/** Those at the top and over the changed files, the outermost first. */
export async function guidesForReview(repo: string, commit: string, files: string[]): Promise<string> {
  const guides = splitAtNul(await git(repo, ["ls-tree", "-r", "-z", commit]))
    .flatMap((row) => (GUIDE.exec(row)?.groups as Record<"mode" | "path" | "folder", string> | undefined) ?? [])
    .filter(({ folder }) => folder === ".github/" || files.some((file) => file.startsWith(folder)))
    .sort((a, b) => a.folder.length - b.folder.length || b.path.localeCompare(a.path, "en"));
  const read = async (path: string): Promise<string> =>
    decodeText(Buffer.from((await readBytes(repo, commit, path)) ?? "", "latin1")).replace(/\r\n?/g, "\n");
  // By their text, since one is often a link to another.
  const shown = new Map<string, string>();
  for (const { mode, path, folder } of guides) {
    const text = await read(mode === LINK_MODE ? posix.join(folder, await read(path)) : path);
    if (text.trim()) shown.set(text, `The repository's ${path}:\n${fenced(clip(text, MOST_CHARACTERS.each))}`);
  }
  return clip(paragraphs(...shown.values()), MOST_CHARACTERS.all);
}
