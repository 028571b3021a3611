// What the user's git ignores beyond the repository's own .gitignore files.

import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { decodeText } from "../../core/text.ts";
import { orNothing } from "../system/program.ts";
import { gitFolderOf } from "./repository.ts";
import { askConfig, usersFile } from "./settings.ts";

/** In .gitignore's syntax. */
export async function ownExcludes(repo: string): Promise<string> {
  const [gitFolder, named] = await Promise.all([
    gitFolderOf(repo),
    orNothing(askConfig(repo, ["--type=path", "core.excludesFile"])),
  ]);
  // In git's order: the last pattern that matches wins.
  const files = [named ? resolve(repo, named) : usersFile("ignore"), join(gitFolder, "info/exclude")];
  const texts = await Promise.all(files.map((file) => orNothing(readFile(file).then(decodeText))));
  return texts.map((text = "") => `${text}\n`).join("");
}
