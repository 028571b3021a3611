// Runs only the tests that a change touches, by taking the other files of tests out of the tree. The check's command stays
// as it is, so this serves any runner that finds its files by their names.

import { posix } from "node:path";
import { earlierRunOn } from "../checks/check.ts";
import { git } from "../git/git.ts";
import { layOver } from "../git/three-way.ts";
import { splitAtNul } from "../system/program.ts";
import { addedLines } from "./edits.ts";
import type { Subject } from "./subject.ts";

const CASES = /[._](test|spec)\.[cm]?[jt]sx?$|(^|\/)test_[^/]*\.py$|_test\.(py|go)$/;
const RUNS_FILES_APART = /\b(jest|vitest|react-scripts)\b|--test\b/;
const REACHES_OUTSIDE = /\b(fs|child_process|writeFile\w*|exec(Sync|File\w*)?|os\.(Write|Create|Open|Re)\w+|ioutil)\b/;
/** With fewer, the run that vouches for a narrow one costs more than is saved. */
const LEFT_OUT_FOR_EACH_KEPT = 3;

/** The files of tests that a run can do without. None if any test may depend on what has changed beside the source. */
export async function untouchedTests(subject: Subject, command: string): Promise<string[]> {
  const { bench, base, commit, tests, settings, manifests, courses } = subject;
  const onBase = earlierRunOn(bench, base, command) ?? earlierRunOn(bench, bench.template.record.commit, command);
  const isPlain = settings.length + manifests.length === 0 && tests.every(({ path }) => CASES.test(path));
  if (!isPlain || tests.length === 0 || !onBase?.ok || !onBase.tests) return [];
  const all = splitAtNul(await git(bench.results, ["ls-tree", "-r", "--name-only", "-z", commit])).filter((path) =>
    CASES.test(path),
  );
  // Go compiles a package's tests together.
  const unitOf = (path: string): string => (path.endsWith(".go") ? posix.dirname(path) : path);
  const touched = new Set(tests.map(({ path }) => unitOf(path)));
  const scripts = courses.flatMap(({ after }) => after.scripts).join("\n");
  const untouched = all.filter((path) => !touched.has(unitOf(path)) && !scripts.includes(posix.basename(path)));
  const isWorthIt = new Set(untouched.map(unitOf)).size >= LEFT_OUT_FOR_EACH_KEPT * touched.size;
  return isWorthIt && (await bench.template.serves(await leavingOut(subject, commit, untouched), bench.results))
    ? untouched
    : [];
}

/** Whether no edit of a test can have mended a test of another file, as it can where all run in one process. Pure. */
export function areTestsApart({ tests, courses }: Pick<Subject, "tests" | "courses">): boolean {
  const scripts = courses.flatMap(({ after }) => after.scripts).join("\n");
  const runsApart = RUNS_FILES_APART.test(scripts) && !/isolat|mocha|jasmine/.test(scripts);
  return tests.every(
    (edit) =>
      (edit.path.endsWith(".go") || (runsApart && !edit.path.endsWith(".py"))) &&
      !addedLines(edit).some((line) => REACHES_OUTSIDE.test(line)),
  );
}

export async function leavingOut({ bench: { results } }: Subject, commit: string, files: string[]): Promise<string> {
  return layOver(results, commit, { commit: await git(results, ["mktree"], { input: "" }), files });
}
