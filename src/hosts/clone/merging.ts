// A merge that code starts in a Worker's clone, for the Worker to resolve.

import type { Sides } from "../git/three-way.ts";
import type { Run } from "../sandbox/command.ts";
import { inClone } from "./clone.ts";

const LIST_CONFLICTS = "git diff --name-only --diff-filter=U";

/**
 * `git merge` would take another base if `onto` lacks the commits that the change was made on. It may even be under
 * those, when the change is taken off its parent.
 */
const START = `
is_merged() { git merge-base --is-ancestor "$2" HEAD && { git merge-base --is-ancestor "$1" "$2" || [ "$(git rev-parse HEAD)" != "$4" ]; }; }
if [ ! -e .git/MERGE_HEAD ] && ! is_merged "$@"; then
  if git merge-base --is-ancestor "$1" "$2"; then git merge --quiet --no-commit --no-ff "$2" >&2 || [ -e .git/MERGE_HEAD ]
  else git merge-recursive "$1" -- HEAD "$2" >&2 || [ $? = 1 ]; echo "$2" > .git/MERGE_HEAD; fi
  printf '%s\\n' "$3" > .git/MERGE_MSG
fi
${LIST_CONFLICTS}`;

const SHOW_CONFLICTS = `
for path in "$@"; do
  [ -f "$path" ] && grep -qE '^<{7} ' -- "$path" || continue
  printf '%s:\\n' "$path"
  awk '/^<<<<<<< /{ print "At line " NR ":"; on = 1 } on; /^>>>>>>> /{ on = 0 }' < "$path"
done`;

const CONCLUDE = `
${LIST_CONFLICTS} -z > "$TMPDIR/conflicts"
while IFS= read -r -d '' path; do
  if grep -qsE '^(<{7}|>{7}) ' -- "$path"; then echo "$path"; else git --literal-pathspecs add --all -- "$path"; fi
done < "$TMPDIR/conflicts"`;

/** Does nothing more if it is under way or done. Returns the files that have conflicts. */
export async function startMerge(run: Run, { base, onto, commit }: Sides, message: string): Promise<string[]> {
  return listOf(await inClone(run, START, [base, onto, message, commit]));
}

/** What stands between the markers in these files, with the markers. */
export function showConflicts(run: Run, paths: string[]): Promise<string> {
  return inClone(run, SHOW_CONFLICTS, paths);
}

/** Marks the conflicts as resolved, but for the files that still have markers, which it returns. */
export async function markResolved(run: Run): Promise<string[]> {
  return listOf(await inClone(run, CONCLUDE));
}

/** Does to the working tree what lies between two commits. Returns the files that have conflicts. */
export async function applyDifference(run: Run, from: string, to: string): Promise<string[]> {
  const script = `git reset --quiet --hard; git merge-recursive "$1" -- HEAD "$2" >&2 || [ $? = 1 ]; ${LIST_CONFLICTS}`;
  return listOf(await inClone(run, script, [from, to]));
}

/** Throws away all that is not in the commit, but for ignored files. */
export async function resetClone(run: Run, commit: string): Promise<void> {
  await inClone(run, 'git reset --quiet --hard "$1"; git clean --quiet -fd', [commit]);
}

function listOf(output: string): string[] {
  return output.split("\n").filter(Boolean);
}
