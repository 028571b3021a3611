// Proof of a bug and of its fix.

import type { CheckOutcome } from "../../core/checks.ts";
import { Refusal } from "../../core/errors.ts";
import type { FindingOf } from "../../core/jobs.ts";
import { clipMiddle, paragraphs } from "../../core/text.ts";
import { runOnCommit } from "../checks/check.ts";
import { blobsAt } from "../git/outline.ts";
import { describeChange } from "../git/results.ts";
import { layOver } from "../git/three-way.ts";
import type { CommandResult, Run } from "../sandbox/command.ts";
import type { Reproduction } from "../shapes/values.ts";
import { type Assignment, cloneOf, withBench } from "./assignment.ts";
import { secure } from "./commits.ts";

const KEPT_CHARACTERS = 4000;

const IS_FOR_TESTING = /(^|[/._-])(tests?|specs?|checks?|testdata|fixtures?)([/._-]|$)|[a-z]Tests?[./]/;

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
  const { ok, text, isMissing, isKilled } = await tryOn(assignment, command, commit);
  if (ok)
    throw new Refusal(
      "conflict",
      "It passes without any fix, so it reproduces nothing. If there is no bug, report `abandoned`.",
    );
  if (isMissing || isKilled)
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
      (
        await tryOn(
          assignment,
          reproduction.command,
          await layOver(assignment.workspace.results, commit, reproduction),
          commit,
        )
      ).ok,
  );
  return { kind: "rechecked", commit, isFixed };
}

async function tryOn(assignment: Assignment, command: string, commit: string, base?: string): Promise<CommandResult> {
  const [trial] = await withBench(
    assignment,
    (bench) => runOnCommit(bench, commit, [command], { isPlain: true }),
    base === undefined ? undefined : { commit: base },
  );
  return trial as CommandResult;
}
