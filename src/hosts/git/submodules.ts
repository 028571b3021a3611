import { existsSync } from "node:fs";
import { glob, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../../core/errors.ts";
import { type GitSettings, git, userGit } from "./git.ts";
import { remoteOf } from "./repository.ts";
import { settingsOf } from "./settings.ts";

/** Fetches them with the user's logins, into a clone in which nothing has run yet. */
export async function fetchSubmodules(
  clone: string,
  repo: string,
  access: GitSettings,
  mayNameAny: boolean,
): Promise<void> {
  if (!existsSync(join(clone, ".gitmodules"))) return;
  const wanted = await git(clone, ["config", "--file", ".gitmodules", "--name-only", "--get-regexp", "\\.url$"], {
    alsoFine: [1],
  });
  const theirs = await settingsOf(repo, "^submodule\\..*\\.url$");
  // Git refuses submodules on this disk, lest a commit name a private folder. Those that the user has set up are safe.
  const areAllTheirs = wanted.split("\n").every((key) => theirs.some(([known]) => known === key));
  if (!areAllTheirs && !mayNameAny)
    throw new Refusal("forbidden", "This device fetches only those that its own checkout has set up.");
  const settings: GitSettings = [
    ...access,
    ...theirs,
    ...(areAllTheirs ? ([["protocol.file.allow", "always"]] satisfies GitSettings) : []),
  ];
  const origin = (await remoteOf(repo))?.url ?? repo;
  try {
    // Relative URLs start from the origin.
    await userGit(clone, ["submodule", "--quiet", "init"], { settings: [...settings, ["remote.origin.url", origin]] });
    await userGit(
      clone,
      ["submodule", "--quiet", "update", "--init", ...(mayNameAny ? ["--recursive"] : []), "--checkout", "--jobs=4"],
      {
        settings,
      },
    );
  } finally {
    await forgetLogins(clone);
  }
}

async function forgetLogins(clone: string): Promise<void> {
  for await (const file of glob(".git/{config,modules/**/{config,FETCH_HEAD}}", { cwd: clone, withFileTypes: true })) {
    if (!file.isFile()) continue;
    const path = join(file.parentPath, file.name);
    await writeFile(path, (await readFile(path, "utf8")).replace(/(?<=https?:\/\/)[^/\s]*@/g, ""));
  }
}
