// Git in a Worker's clone, always run inside its sandbox.
import { Refusal } from "../../core/errors.ts";
import { type Run, runScript } from "../sandbox/command.ts";

const MAX_BUNDLE_BYTES = 200_000_000;

const PRELUDE = `set -eo pipefail
export GIT_CONFIG_GLOBAL=/dev/null
fail() { echo "$1" >&2; exit 1; }
`;

const COMMIT_ALL = `
[ -z "$(git ls-files --unmerged)" ] || fail "Some files still have conflicts. Resolve them and git add them first."
[ ! -e .gitmodules ] || BASE=$1 git submodule foreach --quiet --recursive '
  pinned=$(git -C "$toplevel" rev-parse --quiet --verify "$BASE:$sm_path" || echo "$sha1")
  own=$(git rev-list -1 HEAD --not --remotes --tags "$pinned") && [ -z "$own$(git status --porcelain --untracked-files=no)" ]' >&2 ||
  fail "A submodule has changes of its own, which cannot be delivered from here. Undo them, or report that you are blocked."
# A fresh index has no assume-unchanged marks, which would keep changes out of the commit but not out of the check.
git read-tree "$(git write-tree)"
git add --all
commit() { git commit --quiet --no-verify --cleanup=whitespace "$@" >&2 && git update-ref refs/drover/draft HEAD; }
if git rev-parse --quiet --verify MERGE_HEAD >/dev/null; then git commit --quiet --no-verify --no-edit --cleanup=strip >&2; fi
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

export async function headOf(run: Run): Promise<string> {
  return asCommit(await inClone(run, "git rev-parse HEAD"));
}

function asCommit(output: string): string {
  if (/^[0-9a-f]{40,64}$/.test(output)) return output;
  throw new Refusal("conflict", "The clone has no readable HEAD. Repair it with git.");
}

export function bundleSince(run: Run, base: string): Promise<Buffer> {
  const script = `${PRELUDE}git bundle create --quiet - "$1..HEAD"`;
  return runScript(run, { script, args: [base], maxBytes: MAX_BUNDLE_BYTES }).catch((error: unknown) => {
    if (!(error instanceof Refusal) || error.code !== "too_large") throw error;
    throw new Refusal("too_large", "The commits hold over 200 MB. Take the large files out of their history.");
  });
}

export async function unbundle(run: Run, bundle: Buffer): Promise<void> {
  const script = `${PRELUDE}cat > "$TMPDIR/incoming.bundle"; git bundle unbundle "$TMPDIR/incoming.bundle"; rm "$TMPDIR/incoming.bundle"`;
  await runScript(run, { script, stdin: bundle, maxBytes: 1_000_000 });
}

/** For a fresh copy of a template. Unlike `git checkout`, this looks at no file when there is none to change. */
export async function startBranch(run: Run, branch: string, commit: string): Promise<void> {
  const script = `[ "$(git rev-parse HEAD)" = "$2" ] || git checkout --quiet --force --detach "$2"
    git update-ref "refs/heads/$1" "$2"; git symbolic-ref HEAD "refs/heads/$1"`;
  await inClone(run, script, [branch, commit]);
}

/** The tracked files that differ from `commit`, a line each. */
export function changedSince(run: Run, commit: string): Promise<string> {
  return inClone(run, `git diff --name-only --ignore-submodules=untracked "$1"`, [commit]);
}

/** For a sandbox that has just started, where any lock is from a process that was killed. */
export async function removeLocks(run: Run): Promise<void> {
  await inClone(run, `find .git -name objects -prune -o -name '*.lock' -type f -exec rm {} + || true`);
}

export async function inClone(run: Run, script: string, args: string[] = [], stdin = ""): Promise<string> {
  const invocation = { script: PRELUDE + script, args, stdin: Buffer.from(stdin), maxBytes: 10_000_000 };
  return (await runScript(run, invocation)).toString().trimEnd();
}

/** Stashes and side branches, which saving HEAD would not keep. */
export async function hasOtherCommits(run: Run): Promise<boolean> {
  return (await inClone(run, "git rev-list -1 --branches --glob=refs/stas[h] --not HEAD")) !== "";
}
