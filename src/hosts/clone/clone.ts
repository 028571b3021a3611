// Git in a Worker's clone, always run inside its sandbox.
import { Refusal } from "../../core/errors.ts";
import { type Run, runScript } from "../sandbox/command.ts";

const MAX_BUNDLE_BYTES = 200_000_000;

const PRELUDE = `set -eo pipefail
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=maintenance.auto GIT_CONFIG_VALUE_0=false
fail() { echo "$1" >&2; exit 1; }
`;

/** Whatever is newer than this file is the Worker's. */
export const STARTED = ".git/drover-started";

export async function headOf(run: Run): Promise<string> {
  return asCommit(await inClone(run, "git rev-parse HEAD"));
}

export function asCommit(output: string): string {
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
export async function startBranch(run: Run, branch: string, commit: string, excludes: string): Promise<void> {
  const script = `[ "$(git rev-parse HEAD)" = "$2" ] || git checkout --quiet --force --detach "$2"
    git update-ref "refs/heads/$1" "$2"; git symbolic-ref HEAD "refs/heads/$1"
    cat >> .git/info/exclude; : > ${STARTED}`;
  await inClone(run, script, [branch, commit], excludes);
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
