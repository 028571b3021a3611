// What `git merge` manages by itself, one feature after another.
import { Repo } from "../../test/support/repo.ts";
import { checkOutBase } from "../eval/repository.ts";

/** Returns the names of the features that merged with no conflict and left the check green. */
export async function mergePlainly(folder, source, features, checker) {
  const repo = new Repo(folder);
  const { base } = features[0].task;
  await checkOutBase(folder, source, base);
  const merged = [];
  let tip = base;
  for (const { name, referencePatch, testsPatch } of features) {
    repo.git("reset", "--hard", base);
    repo.git("apply", "--index", "--ignore-whitespace", referencePatch, testsPatch);
    repo.git("commit", "--message", name);
    if (!merges(repo, tip)) continue;
    const candidate = repo.git("rev-parse", "HEAD");
    if (!(await checker.check(folder, candidate)).passed) continue;
    tip = candidate;
    merged.push(name);
  }
  return merged;
}

function merges(repo, commit) {
  try {
    repo.git("merge", "--no-edit", commit);
    return true;
  } catch (error) {
    if (repo.git("ls-files", "--unmerged") === "") throw error;
    return false;
  }
}
