// Proof of a bug and of its fix. Each run is in a fresh copy, so nothing that the Worker has left lying about counts.

import type { CheckOutcome } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import type { FindingOf, JobResult } from "../../core/jobs.ts";
import { clipMiddle, paragraphs } from "../../core/text.ts";
import { inClone } from "../clone/clone.ts";
import { blobsAt } from "../git/outline.ts";
import { describeChange } from "../git/results.ts";
import type { Run } from "../sandbox/command.ts";
import type { Reproduction } from "../shapes/values.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import { secure } from "./commits.ts";
import { tryInFreshCopy } from "./fresh-copy.ts";

const KEPT_CHARACTERS = 4000;
/** The shell's codes for a command that it could not find or start, and a run that was cut short. */
const NEVER_RAN = /\[(Exit code 12[67]\.|Killed: .*)\]$/;

const IS_FOR_TESTING = /(^|[/._-])(tests?|specs?|checks?|testdata|fixtures?)([/._-]|$)|[a-z]Tests?[./]/;

const CHECK_OUT = `git checkout --quiet --force --detach "$1"
[ $# -lt 3 ] || git --literal-pathspecs restore --source "$2" -- "\${@:3}"`;

export async function reproduce(run: Run, assignment: Assignment, command: string): Promise<FindingOf<"reproduce">> {
  const commit = await secure(run, assignment, "Add a failing test");
  const { files } = await describeChange(assignment.workspace.results, cloneOf(assignment).base, commit);
  const { source, base } = cloneOf(assignment);
  const altered = Object.keys(
    await blobsAt(
      source.folder,
      base,
      files.filter((file) => !IS_FOR_TESTING.test(file)),
    ),
  );
  if (altered.length > 0)
    throw new Refusal(
      "conflict",
      `It must fail on the code as it was, so undo your change to ${altered.join(", ")}. Put the test in a file of its own.`,
    );
  const { ok, text } = await tryOn(assignment, command, commit);
  if (ok)
    throw new Refusal(
      "conflict",
      "It passes without any fix, so it reproduces nothing. If there is no bug, report `abandoned`.",
    );
  if (NEVER_RAN.test(text))
    throw new Refusal("conflict", paragraphs("It did not run to its end, so it shows nothing.", text));
  return { kind: "reproduced", reproduction: { command, commit, files, output: clipMiddle(text, KEPT_CHARACTERS) } };
}

/** Refuses unless the reproduction, unchanged, passes on the commit. */
export async function proveFix(
  assignment: Assignment,
  { command, files, ...reproduction }: Reproduction,
  commit: string,
): Promise<CheckOutcome> {
  const since = await describeChange(assignment.workspace.results, reproduction.commit, commit);
  const touched = since.files.filter((file) => files.includes(file));
  if (touched.length > 0)
    throw new Refusal(
      "conflict",
      `The reproduction's files must stay as they were at ${reproduction.commit}: ${touched.join(", ")}.`,
    );
  if (since.files.length === 0) throw new Refusal("conflict", "Nothing has changed since the reproduction failed.");
  const { ok, text } = await tryOn(assignment, command, commit);
  if (!ok) throw new Refusal("conflict", paragraphs(`The reproduction still fails: ${command}`, text));
  return { command, by: "reproduction", output: reproduction.output };
}

/** Whether the default branch, as it is now, still has the bug. */
export async function recheck(assignment: Assignment): Promise<FindingOf<"recheck">> {
  const { source, repo, base } = cloneOf(assignment);
  const { reproduction } = assignment.work;
  const { commit } = await source.pin(repo, { kind: "default" });
  const isNew = reproduction && commit !== base && commit !== reproduction.brokenAt;
  const isFixed = Boolean(
    isNew &&
      (await tryOn(assignment, reproduction.command, reproduction.commit, { commit, files: reproduction.files })).ok,
  );
  return { kind: "rechecked", commit, isFixed };
}

/** With `onto`, only those files of `commit` are laid over another commit. */
function tryOn(
  assignment: Assignment,
  command: string,
  commit: string,
  onto?: { commit: string; files: string[] },
): Promise<JobResult> {
  const args = onto ? [onto.commit, commit, ...onto.files] : [commit];
  return tryInFreshCopy(assignment, command, commit, (run) => inClone(run, CHECK_OUT, args));
}
