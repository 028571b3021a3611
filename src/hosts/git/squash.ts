// The labels of a commit that stands for several.

import type { Author } from "../../core/repos.ts";
import { lines, paragraphs } from "../../core/text.ts";
import { coAuthorTrailer } from "./attribution.ts";
import { git } from "./git.ts";
import type { CommitLabels } from "./three-way.ts";

export interface Original extends CommitLabels {
  id: string;
  parents: string[];
}

/** The oldest first. */
export function originalsOf(repo: string, base: string, commit: string): Promise<Original[]> {
  return readLog(repo, ["--reverse", "--first-parent", `${base}..${commit}`]);
}

/** `originalsOf` for many changes. Most are one commit on their base, and one process reads all of those. */
export async function originalsOfEach<Change extends { base: string; commit: string }>(
  repo: string,
  changes: Change[],
): Promise<Map<Change, Original[]>> {
  const input = changes.map(({ commit }) => `${commit}\n`).join("");
  const tops = input ? await readLog(repo, ["--no-walk", "--stdin"], input) : [];
  const originals = new Map<Change, Original[]>();
  for (const change of changes) {
    const only = tops.find(({ id, parents }) => id === change.commit && parents.join() === change.base);
    originals.set(change, only ? [only] : await originalsOf(repo, change.base, change.commit));
  }
  return originals;
}

async function readLog(repo: string, selection: string[], input?: string): Promise<Original[]> {
  const format = "--format=%H%x01%P%x01%an%x01%ae%x01%aI%x01%B";
  const log = await git(repo, ["log", "-z", format, ...selection], { input });
  return log.split("\0").flatMap((entry) => {
    const [id, parents = "", name = "", email = "", date, message = ""] = entry.split("\x01");
    return id ? { id, parents: parents.split(" "), author: { name, email }, date, message } : [];
  });
}

export function squashed(all: Original[], title: string, author: Author): CommitLabels {
  const own = all.filter(({ parents }) => parents.length === 1);
  if (own.length === 1 && own[0]) return own[0];
  const people = own.flatMap((each) => (each.author.email === author.email ? [] : coAuthorTrailer(each.author)));
  const subjects = own.map(({ message }) => `* ${message.split("\n", 1)[0]}`);
  return { message: paragraphs(title, lines(...subjects), lines(...new Set(people))), author };
}
