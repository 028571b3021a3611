// Keeps links out of commits. Cargo writes one into Cargo.lock at every run, and a Worker may copy one into any file.

import { posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import { Refusal } from "../../core/errors.ts";
import { lines } from "../../core/text.ts";
import { inClone } from "../clone/clone.ts";
import { loadIfThere } from "../files/access.ts";
import { git } from "../git/git.ts";
import { LINKS, type Run, runSetupCommand } from "../sandbox/command.ts";
import { splitAtNul } from "../system/program.ts";
import { word } from "./languages.ts";
import { type Linked, readText } from "./library.ts";
import { tableIn } from "./manifests.ts";

const LOCK_FILES = ":(glob)**/Cargo.lock";

export function cratesOf(linked: Linked[]): string[] {
  return linked.flatMap(({ uses }) =>
    uses.flatMap(({ provider }) => (provider.language === "cargo" ? provider.name : [])),
  );
}

/** For a check's checkout, where a hook must not seem to have changed them. */
export async function hideLockFiles(run: Run): Promise<void> {
  await inClone(run, 'git ls-files -z -- "$1" | git update-index -z --skip-worktree --stdin', [LOCK_FILES]);
}

/**
 * Puts back each lock file that holds a link. Cargo then adds to it whatever else the Worker now depends on, unless it
 * cannot do without the link.
 */
export async function restoreLockFiles(run: Run, crates: string[]): Promise<void> {
  if (crates.length === 0) return;
  const listing = await inClone(run, 'git ls-files -z --cached --others --exclude-standard -- "$1"', [LOCK_FILES]);
  for (const path of new Set(splitAtNul(listing))) {
    if (!holdsLink((await loadIfThere(run, path))?.toString(), crates)) continue;
    await runSetupCommand(
      run,
      `cd ./${word(posix.dirname(path))} || exit
git checkout --quiet -- Cargo.lock || { rm Cargo.lock; exit; }
mv ~/.cargo/config.toml ~/.cargo/linked.toml; cargo fetch --quiet; mv ~/.cargo/linked.toml ~/.cargo/config.toml`,
    );
  }
}

/** Refuses if any of the commits since `base` has a trace of a link. */
export async function requireNoLinks(results: string, base: string, commit: string, crates: string[]): Promise<void> {
  const filesIn = async (...options: string[]): Promise<string[]> =>
    splitAtNul(await git(results, ["log", "-z", "--format=", "--name-only", `${base}..${commit}`, ...options]));
  const found = new Set(await filesIn(`-S/${LINKS}/`));
  const paths = crates.length > 0 ? new Set(await filesIn("--diff-merges=first-parent", "--", LOCK_FILES)) : [];
  for (const path of paths)
    for (const each of (
      await git(results, ["--literal-pathspecs", "rev-list", `${base}..${commit}`, "--", path])
    ).split("\n"))
      if (holdsLink(await readText(results, each, path), crates)) found.add(path);
  if (found.size > 0)
    throw new Refusal(
      "conflict",
      lines(
        "In your commits, these files hold the link to the library, which works only in this sandbox:",
        ...found,
        `Take it out of their history too: \`git reset --soft ${base}\`, and then \`git checkout ${base} -- FILE\` or edit them.`,
      ),
    );
}

/** A crate from a folder has no source. */
function holdsLink(lockFile: string | undefined, crates: string[]): boolean {
  try {
    const lock = parseToml(lockFile ?? "");
    const entries = [lock.package, tableIn(lock.patch).unused].flat().map((each) => tableIn(each));
    return entries.some(({ name, source }) => crates.includes(String(name)) && !source);
  } catch {
    // It may still have the markers of a conflict.
    return false;
  }
}
