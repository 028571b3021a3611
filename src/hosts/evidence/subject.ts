// A checked commit, with its files sorted by what they are to its tests.

import { isLockFile, isManifest, isProse, isTest } from "../../core/paths.ts";
import { type Checked, courseAt } from "../checks/check.ts";
import type { Course } from "../checks/course.ts";
import type { Bench } from "../checks/fresh-checkout.ts";
import { readBytes } from "../git/three-way.ts";
import { changesRunnerSettings, holdsCheckSettings, isRunnerFile } from "./check-settings.ts";
import type { Edit } from "./edits.ts";

export interface Span {
  base: string;
  commit: string;
  files: string[];
}

export interface Subject extends Omit<Span, "files"> {
  bench: Bench;
  /** The checks that run tests, as opposed to linters. */
  suites: Checked[];
  /** Of all the repository's checks. */
  courses: { before: Course; after: Course }[];
  tests: Edit[];
  /** What decides how the check runs. */
  settings: Edit[];
  prose: string[];
  source: string[];
}

export async function subjectOf(bench: Bench, { base, commit, files }: Span, checked: Checked[]): Promise<Subject> {
  const courses = await Promise.all(
    checked.map(async ({ check: { command } }) => {
      const before = await courseAt(bench, base, command);
      const isSame = !files.some((path) => before.files.has(path));
      return { before, after: isSame ? before : await courseAt(bench, commit, command) };
    }),
  );
  const scripts = new Set(courses.flatMap(({ before, after }) => [...before.files, ...after.files]));
  const isRunOtherwise = courses.some(({ before, after }) => before.scripts.join("\n") !== after.scripts.join("\n"));
  const editOf = async (path: string): Promise<Edit> => {
    const [before, after] = await Promise.all([base, commit].map((each) => readBytes(bench.results, each, path)));
    return { path, before, after };
  };

  const suites = checked.filter(({ verdict }, index) => index === 0 || verdict.trial.tests);
  const subject: Subject = { bench, base, commit, suites, courses, tests: [], settings: [], prose: [], source: [] };
  for (const path of files) {
    if (holdsCheckSettings(path)) {
      const edit = await editOf(path);
      if (changesRunnerSettings(edit) || (scripts.has(path) && isRunOtherwise)) subject.settings.push(edit);
    } else if (isRunnerFile(path) || (scripts.has(path) && !isTest(path) && isRunOtherwise))
      subject.settings.push(await editOf(path));
    else if (isTest(path)) subject.tests.push(await editOf(path));
    else if (isProse(path)) subject.prose.push(path);
    else if (!isManifest(path) && !isLockFile(path)) subject.source.push(path);
  }
  return subject;
}
