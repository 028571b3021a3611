// Keys and tokens in the lines that a change adds, in any of its commits.

import { Refusal } from "../../core/errors.ts";
import { inThread } from "../../core/threads.ts";
import { type GitSettings, git, withOutputOf } from "./git.ts";
import { type Suspect, scanPatches } from "./scanning.ts";

/** Less takes less time to scan than a thread takes to start. */
const BYTES_FOR_A_THREAD = 50_000;
const MOST_BYTES = 64 * 1024 * 1024;
const TOO_LARGE =
  "Your commits change over 64 MB of text, which is too much to scan for secrets. Take generated files out, history included.";

export interface Leak {
  path: string;
  /** The name of the rule that found it, such as `github`. Never the secret. */
  rule: string;
}

export async function findSecrets(results: string, base: string, commit: string): Promise<Leak[]> {
  const options = ["--patch", "--unified=0", "--format=", "--find-renames", `${base}..${commit}`];
  // Git then takes a larger file for a binary one.
  const settings: GitSettings = [["core.bigFileThreshold", "2m"]];
  const scan = (file: string, bytes: number): Promise<Suspect[]> => {
    if (bytes > MOST_BYTES) throw new Refusal("too_large", TOO_LARGE);
    return bytes < BYTES_FOR_A_THREAD ? scanPatches(file) : inThread(import.meta.dirname, "scanning-thread", file);
  };
  const leaks = new Map<string, Leak>();
  for (const { path, rule, text } of await withOutputOf(
    results,
    ["log", "--diff-merges=first-parent", ...options],
    scan,
    { settings },
  ))
    if (!leaks.has(path) && !(await isOnBase(results, base, text))) leaks.set(path, { path, rule });
  return [...leaks.values()];
}

/** One that was only moved is nothing new. */
async function isOnBase(results: string, base: string, secret: string): Promise<boolean> {
  const [longest = ""] = secret.split("\n").toSorted((a, b) => b.length - a.length);
  return (await git(results, ["grep", "-l", "-F", "-f", "-", base], { input: longest, alsoFine: [1] })) !== "";
}
