// A checked commit, with its files sorted by what they are to its tests.

import { isLockFile, isManifest, isProse, isTest } from "../../core/paths.ts";
import { type Checked, courseAt } from "../checks/check.ts";
import type { Course } from "../checks/course.ts";
import type { Bench } from "../checks/fresh-checkout.ts";
import { readBytes } from "../git/three-way.ts";
import { changesOnlyFixtures, changesRunnerSettings, holdsCheckSettings, isRunnerFile } from "./check-settings.ts";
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
  /** With lock files. */
  manifests: Edit[];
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
  const sorted: Pick<Subject, "tests" | "settings" | "manifests" | "prose" | "source"> = {
    tests: [],
    settings: [],
    manifests: [],
    prose: [],
    source: [],
  };
  for (const path of files) {
    const isScript = scripts.has(path) && isRunOtherwise;
    if (isManifest(path) || isLockFile(path)) {
      const edit = await editOf(path);
      sorted.manifests.push(edit);
      if (isScript || (holdsCheckSettings(path) && changesRunnerSettings(edit))) sorted.settings.push(edit);
    } else if (isRunnerFile(path)) {
      const edit = await editOf(path);
      (changesOnlyFixtures(edit) ? sorted.tests : sorted.settings).push(edit);
    } else if (isTest(path)) sorted.tests.push(await editOf(path));
    else if (isScript) sorted.settings.push(await editOf(path));
    else (isProse(path) ? sorted.prose : sorted.source).push(path);
  }
  return { bench, base, commit, suites, courses, ...sorted };
}
