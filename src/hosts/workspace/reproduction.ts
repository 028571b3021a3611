// A bug's reproduction: a command that fails on the base commit, and must pass with the fix. Evidence then proves the fix by it.

import { Refusal } from "../../core/errors.ts";
import type { FindingOf } from "../../core/jobs.ts";
import { isTest } from "../../core/paths.ts";
import { clipMiddle, paragraphs } from "../../core/text.ts";
import { type Checked, runOnce } from "../checks/check.ts";
import type { Bench } from "../checks/fresh-checkout.ts";
import type { Verdict } from "../checks/verdict.ts";
import { showsFailure } from "../evidence/proof.ts";
import { blobsAt } from "../git/outline.ts";
import { describeChange } from "../git/results.ts";
import { layOver } from "../git/three-way.ts";
import type { Run } from "../sandbox/command.ts";
import type { Reproduction } from "../shapes/values.ts";
import type { Trial } from "../templates/trial.ts";
import { type Assignment, cloneOf, withBench } from "./assignment.ts";
import { secure } from "./commits.ts";

const KEPT_CHARACTERS = 4000;

export async function reproduce(run: Run, assignment: Assignment, command: string): Promise<FindingOf<"reproduce">> {
  const commit = await secure(run, assignment, "Add a failing test");
  const { files } = await describeChange(assignment.workspace.results, cloneOf(assignment).base, commit);
  const { source, base } = cloneOf(assignment);
  const altered = Object.keys(
    await blobsAt(
      source.folder,
      base,
      files.filter((file) => !isTest(file)),
    ),
  );
  if (altered.length > 0)
    throw new Refusal(
      "conflict",
      `It must fail on the code as it was, so undo your change to ${altered.join(", ")}. Put the test in a file of its own.`,
    );
  const trial = await tryOn(assignment, command, commit);
  const { ok, text } = trial;
  if (ok)
    throw new Refusal(
      "conflict",
      "It passes without any fix, so it reproduces nothing. If there is no bug, report `abandoned`.",
    );
  if (!showsFailure(trial))
    throw new Refusal("conflict", paragraphs("It did not run to its end, so it shows nothing.", text));
  return { kind: "reproduced", reproduction: { command, commit, files, output: clipMiddle(text, KEPT_CHARACTERS) } };
}

/** Refuses unless the reproduction, unchanged, passes on the commit. */
export async function requireFixed(
  bench: Bench,
  { command, files, ...reproduction }: Reproduction,
  commit: string,
): Promise<Checked> {
  const since = await describeChange(bench.results, reproduction.commit, commit);
  const touched = since.files.filter((file) => files.includes(file));
  if (touched.length > 0)
    throw new Refusal(
      "conflict",
      `The reproduction's files must stay as they were at ${reproduction.commit}: ${touched.join(", ")}.`,
    );
  if (since.files.length === 0) throw new Refusal("conflict", "Nothing has changed since the reproduction failed.");
  const trial = await runOnce(bench, commit, command);
  if (!trial.ok) throw new Refusal("conflict", paragraphs(`The reproduction still fails: ${command}`, trial.text));
  // A person wants to see how it failed.
  const verdict = { name: "passes", trial: { ...trial, text: reproduction.output }, flaky: [] } satisfies Verdict;
  return { check: { command, by: "reproduction" }, verdict };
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

function tryOn(assignment: Assignment, command: string, commit: string, base?: string): Promise<Trial> {
  const footing = base === undefined ? undefined : { commit: base };
  return withBench(assignment, (bench) => runOnce(bench, commit, command), footing);
}
