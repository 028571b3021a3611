// Commits what a Worker has done, and nothing else. This runs in its sandbox, so what must hold is tested again outside.

import type { Run } from "../sandbox/command.ts";
import { asCommit, inClone } from "./clone.ts";

const REQUIRE_SETTLED = `
[ -z "$(git ls-files --unmerged)" ] || fail "Some files still have conflicts. Resolve them and git add them first."
[ ! -e .gitmodules ] || BASE=$1 git submodule foreach --quiet --recursive '
  pinned=$(git -C "$toplevel" rev-parse --quiet --verify "$BASE:$sm_path" || echo "$sha1")
  own=$(git rev-list -1 HEAD --not --remotes --tags "$pinned") && [ -z "$own$(git status --porcelain --untracked-files=no)" ]' >&2 ||
  fail "A submodule has changes of its own, which cannot be delivered from here. Undo them, or report that you are blocked."`;

/** Git would commit a folder with a repository of its own, as scaffolders make, as a link that leads nowhere. */
const FLATTEN = `
is_submodule() { [ -e .gitmodules ] && git config --file .gitmodules --get-regexp --fixed-value '[.]path$' "$1" >/dev/null; }
set_aside() { [ ! -e "./$1/.git" ] || mv -- "./$1/.git" "$(mktemp -d "$TMPDIR/nested-git.XXXXXX")"; }
git diff-index --cached --raw -z --no-renames --diff-filter=AT --ignore-submodules=none "$1" | while read -r -d '' _ mode _ && IFS= read -r -d '' path; do
  if [ "$mode" = 160000 ] && ! is_submodule "$path"; then git update-index --force-remove -- "$path"; fi
done`;

/** Setting one repository aside may show another inside it. */
const SURVEY = `
while git ls-files -z --others --exclude-standard > "$TMPDIR/untracked"; do
  again=
  while IFS= read -r -d '' path; do
    case /$path in
      */) if [ -d "./$path.git" ]; then set_aside "$path"; else exclude "$path"; fi; again=1 ;;
      /?*/pyvenv.cfg) exclude "\${path%pyvenv.cfg}" ;;
    esac
  done < "$TMPDIR/untracked"
  [ -n "$again" ] && [ $((rounds += 1)) -lt 50 ] || break
done`;

/**
 * Where attributes convert line ends or encodings, git sees a change in a file that was stored without them. So a file
 * that is still exactly as a checkout wrote it keeps its old entry.
 */
const KEEP_UNTOUCHED = `
keep_untouched() {
  git diff-index --cached --raw -z --no-renames --diff-filter=M "$1" |
    while read -r -d '' before after blob _ && IFS= read -r -d '' path; do
      [ "$before" = ":$after" ] && [[ $after = 100* ]] || continue
      if git cat-file --filters --path="$path" "$blob" | cmp -s - "./$path" || git cat-file blob "$blob" | cmp -s - "./$path"; then printf '%s %s\\t%s\\0' "$after" "$blob" "$path"; fi
    done > "$TMPDIR/untouched"
  git update-index -z --index-info < "$TMPDIR/untouched"
}
if [ -n "$(git ls-files ':(glob)**/.gitattributes')" ]; then
  keep_untouched "$staged"
  # A Worker that changes the attributes may mean to convert files.
  if git diff --cached --quiet "$1" -- ':(glob)**/.gitattributes'; then keep_untouched "$1"; fi
fi`;

const COMMIT_ALL = `
exclude() { printf '/%s\\n' "$1" | sed 's/[][*?\\\\ ]/\\\\&/g' >> .git/info/exclude; }
${REQUIRE_SETTLED}
# A fresh index has no assume-unchanged marks, which would keep changes out of the commit.
staged=$(git write-tree); git read-tree "$staged"
${FLATTEN}
${SURVEY}
git add --all
${KEEP_UNTOUCHED}
commit() { git commit --quiet --no-verify --cleanup=whitespace "$@" >&2 && git update-ref refs/drover/draft HEAD; }
if [ -e .git/MERGE_HEAD ]; then git commit --quiet --no-verify --no-edit --cleanup=strip >&2; fi
head=$(git rev-parse HEAD)
# Code's own commit is a draft until it is on its way out, so that refused attempts leave no broken commits behind.
if [ "$head" = "$(git rev-parse --quiet --verify refs/drover/draft)" ] && [[ " $2 " != *" $head "* ]]; then
  if [ "$3" = described ]; then commit --amend --allow-empty --file=-
  else git diff --cached --quiet || commit --amend --allow-empty --no-edit; fi
else
  git diff --cached --quiet || commit --file=-
fi
git merge-base --is-ancestor "$1" HEAD || fail "HEAD no longer descends from $1, where this work started. Rebase onto it."
git rev-parse HEAD`;

export interface CommitOptions {
  base: string;
  /** Commits that have been delivered or are about to be, and so are never amended. */
  settled: string[];
  message: string;
  /** Whether it also becomes the message of a draft that is amended. */
  replacesMessage: boolean;
}

/** Commits whatever is uncommitted, and returns HEAD. */
export async function commitAll(run: Run, { base, settled, message, replacesMessage }: CommitOptions): Promise<string> {
  const args = [base, settled.join(" "), replacesMessage ? "described" : "titled"];
  return asCommit(await inClone(run, COMMIT_ALL, args, message));
}

/**
 * Moves the Worker's commits from one base to another, leaving behind all that only the first has. If they conflict, they
 * become one uncommitted change. Returns the files that then have conflicts.
 */
export function transplant(run: Run, from: string, onto: string): Promise<string> {
  const script = `git rebase --quiet --no-verify --onto "$2" "$1" >&2 && exit
    git rebase --abort || true
    whole=$(git commit-tree -p "$1" -m "All changes" HEAD^{tree})
    git reset --quiet --hard "$2"
    git cherry-pick --no-commit "$whole" >&2 || git diff --name-only --diff-filter=U | grep .`;
  return inClone(run, script, [from, onto]);
}

/** Merges `theirs`, or just moves there if the branch still stands at `shared`. Returns the files that then have conflicts. */
export function mergeIn(run: Run, theirs: string, shared: string, message: string): Promise<string> {
  const script = `if [ "$(git rev-parse HEAD)" = "$2" ]; then git reset --quiet --hard "$1"
    else git merge --quiet --no-edit --no-verify -m "$3" "$1" >&2 || git diff --name-only --diff-filter=U | grep .; fi`;
  return inClone(run, script, [theirs, shared, message]);
}
