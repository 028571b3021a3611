// A task's repository as it was at the base commit, and a solution as a patch on that.
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { Refusal } from "../../src/core/errors.ts";
import { git, userGit } from "../../src/hosts/git/git.ts";
import { splitAtNul } from "../../src/hosts/system/program.ts";

const HISTORY = 20;

/** Go compiles a package's tests together, so a Worker's own could break the hidden ones by a mere name. */
const COMPILED_WITH_THE_HIDDEN = ":(exclude,glob)**/*_test.go";

/** Its URL, or its clone in the folder `clones`. */
export function sourceOf({ url }, clones) {
  if (!clones) return url;
  const name = basename(url, ".git");
  const found = [name, `${name}.git`].map((each) => join(clones, each)).find(existsSync);
  if (!found) throw new Refusal("not_found", `${clones} has no ${name}. Clone ${url} there, or leave --clones out.`);
  return found;
}

/** Fetches that one commit with its latest ancestors. No later object comes along, nor any branch, tag or remote. */
export async function checkOutBase(folder, source, base) {
  mkdirSync(folder, { recursive: true });
  await git(folder, ["init", "--quiet", "--initial-branch=main"]);
  await userGit(folder, ["fetch", "--quiet", "--no-tags", `--depth=${HISTORY}`, "--", source, base]);
  rmSync(join(folder, ".git/FETCH_HEAD"));
  await git(folder, ["reset", "--quiet", "--hard", base]);
}

/** Returns the tree of the reference solution. */
export async function applyReference(folder, { referencePatch }) {
  await git(folder, ["apply", "--cached", "--ignore-whitespace", referencePatch]);
  return git(folder, ["write-tree"]);
}

/** Writes the change up to `revision` into `file`, but for the files that the hidden tests replace. */
export async function writeSolution(folder, revision, { task, testsPatch }, file) {
  // A renamed file is listed by its new name, and by its old one in reverse.
  const listings = await Promise.all(
    [[], ["--reverse"]].map((way) => git(folder, ["apply", "--numstat", "-z", ...way, testsPatch])),
  );
  const hidden = listings.flatMap(splitAtNul).map((row) => `:(exclude,literal)${row.replace(/^\S+\t\S+\t/, "")}`);
  const diff = ["diff", "--binary", "--no-renames", `--output=${file}`, task.base, revision];
  await git(folder, [...diff, "--", ".", COMPILED_WITH_THE_HIDDEN, ...hidden]);
}
