// Commits, on their way out of a sandbox and into one.

import { paragraphs } from "../../core/text.ts";
import { bundleSince, unbundle } from "../clone/clone.ts";
import { commitAll } from "../clone/committing.ts";
import { coAuthorTrailer } from "../git/attribution.ts";
import { conform, subjectFor } from "../git/conventions.ts";
import { keepLargeFile, largeFilesIn, objectIn } from "../git/lfs.ts";
import { identityIn } from "../git/repository.ts";
import { makeBundle, takeBundle } from "../git/results.ts";
import { restoreLockFiles } from "../libraries/traces.ts";
import { type Run, runScript } from "../sandbox/command.ts";
import { type Assignment, cloneOf } from "./assignment.ts";

const MAX_LARGE_FILE_BYTES = 500_000_000;

/** Commits what is uncommitted, and copies the commits to where the Worker cannot reach them. Returns HEAD. */
export async function secure(run: Run, assignment: Assignment, description?: string): Promise<string> {
  const { work, workspace } = assignment;
  const { base, foundation, repo, source, author, user } = cloneOf(assignment);
  const requester = work.origin.person.id === user && (await identityIn(repo.path));
  const subjects = (await source.recentCommits(foundation, author)).map(({ subject }) => subject);
  const message = paragraphs(
    conform(description ?? subjectFor(work), subjects),
    requester && coAuthorTrailer(requester),
  );
  const settled = [
    work.delivered?.commit,
    work.reproduction?.commit,
    work.go || work.mendOnto ? work.submission?.commit : undefined,
    workspace.state.shared,
    workspace.state.pushed?.commit,
  ];
  const options = {
    base,
    settled: settled.filter((each) => each !== undefined),
    message,
    replacesMessage: description !== undefined,
  };
  await restoreLockFiles(run, workspace.state.links?.crates ?? []);
  const commit = await commitAll(run, options);
  if (commit === base) return commit;

  await takeBundle(workspace.results, await bundleSince(run, base));
  workspace.secured = commit;
  for (const oid of await largeFilesIn(workspace.results, `${base}..${commit}`)) {
    const invocation = {
      script: `[ ! -f "$1" ] || cat < "$1"`,
      args: [objectIn(".git/lfs", oid)],
      maxBytes: MAX_LARGE_FILE_BYTES,
    };
    await keepLargeFile(workspace.results, oid, await runScript(run, invocation));
  }
  return commit;
}

/** Gives the clone a commit from the work's results, without checking it out. */
export async function bringIn(run: Run, assignment: Assignment, commit: string): Promise<void> {
  const { foundation } = cloneOf(assignment);
  if (commit !== foundation) await unbundle(run, await makeBundle(assignment.workspace.results, foundation, commit));
}
