// The user's git settings. A task asks for them ten times, so an answer is kept while the files behind it are the same.

import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { splitAtNul } from "../system/program.ts";
import { askUserGit, type GitSettings, userGit } from "./git.ts";

/** Only git knows where the system's own file is, so a change to that takes up to this long to count. */
const KEPT_MS = 60_000;

const answers = new LRUCache<string, Promise<string>>({ max: 200, ttl: KEPT_MS });

/** `args` are those of `git config`. */
export function askConfig(repo: string, args: string[]): Promise<string> {
  const files = filesOf(repo);
  if (!files) return askUserGit(repo, ["config", ...args]);
  const key = hash("sha256", JSON.stringify([repo, args, files]));
  const known = answers.get(key);
  if (known) return known;
  const answer = userGit(repo, ["config", ...args], { alsoFine: [1] });
  answers.set(key, answer);
  answer.catch(() => answers.delete(key));
  return answer;
}

export async function settingsOf(
  repo: string,
  pattern: string,
  scope: "--local" | "--includes" = "--includes",
): Promise<GitSettings> {
  const listing = await askConfig(repo, [scope, "--null", "--get-regexp", pattern]);
  return splitAtNul(listing).map((entry) => {
    const [key = "", ...value] = entry.split("\n");
    return [key, value.length > 0 ? value.join("\n") : "true"];
  });
}

/** How the user's repository reaches its remotes, for a command that runs in another repository. */
export function accessOf(repo: string): Promise<GitSettings> {
  return settingsOf(repo, "^(http\\.|credential\\.|url\\.|lfs\\.|core\\.sshcommand$)", "--local");
}

/** Such as `ignore`, in the user's own folder for git. */
export function usersFile(name: string): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", name);
}

/** Their texts. Nothing if others may count too: in a less usual layout, or where one includes another. */
function filesOf(repo: string): string[] | undefined {
  const own = join(repo, ".git/config");
  try {
    const others = [process.env.GIT_CONFIG_GLOBAL ?? join(homedir(), ".gitconfig"), usersFile("config")];
    const texts = [own, ...others.filter((file) => existsSync(file))].map((file) => readFileSync(file, "utf8"));
    return texts.some((text) => /include|worktreeConfig/i.test(text)) ? undefined : texts;
  } catch {
    return undefined;
  }
}
