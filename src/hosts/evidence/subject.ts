// A commit, with its files sorted by what they are to its tests.

import type { Check } from "../../core/checks.ts";
import { isLockFile, isManifest, isProse, isTest } from "../../core/paths.ts";
import { courseAt } from "../checks/check.ts";
import type { Course } from "../checks/course.ts";
import type { Bench } from "../checks/fresh-checkout.ts";
import type { Verdict } from "../checks/verdict.ts";
import { layOver, scaffold, withFiles } from "../git/three-way.ts";
import {
  changesOnlyFixtures,
  changesRunnerSettings,
  holdsCheckSettings,
  isRunnerFile,
  withOldSettings,
} from "./check-settings.ts";
import type { Edit } from "./edits.ts";
import { mayHoldTests, splitEdit } from "./inline-tests.ts";
import { setupFilesIn } from "./setup-files.ts";
import { readEdit, type Span } from "./span.ts";

/** A check that runs tests. */
export interface Suite {
  check: Check;
  /** On the commit. The check may still be running. */
  verdict(): Promise<Verdict>;
}

/** Whether a check is a suite may be known only once it has run. */
export type Suites = Promise<Suite | undefined>[];

export interface Subject extends Span {
  bench: Bench;
  /** Of all the repository's checks. */
  courses: { before: Course; after: Course }[];
  tests: Edit[];
  /** What decides how the check runs. */
  settings: Edit[];
  /** With lock files. */
  manifests: Edit[];
  prose: string[];
  /** Their texts are not read. */
  source: Pick<Edit, "path" | "undone">[];
}

/** `alsoTests` are files that count as tests whatever their paths. */
export async function subjectOf(bench: Bench, span: Span, checks: Check[], alsoTests: string[] = []): Promise<Subject> {
  const { base, commit, files } = span;
  const courses = await Promise.all(
    checks.map(async ({ command }) => {
      const before = await courseAt(bench, base, command);
      const isSame = !files.some((path) => before.files.has(path));
      return { before, after: isSame ? before : await courseAt(bench, commit, command) };
    }),
  );
  const scripts = new Set(courses.flatMap(({ before, after }) => [...before.files, ...after.files]));
  const isRunOtherwise = courses.some(({ before, after }) => before.scripts.join("\n") !== after.scripts.join("\n"));
  const forTests = new Set([...alsoTests, ...(await setupFilesIn(bench.results, span))]);
  const editOf = (path: string): Promise<Edit> => readEdit(bench.results, span, path);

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
      if (isScript || (holdsCheckSettings(path) && changesRunnerSettings(edit)))
        sorted.settings.push({ ...edit, undone: withOldSettings(edit) });
    } else if (isRunnerFile(path)) {
      const edit = await editOf(path);
      (changesOnlyFixtures(edit) ? sorted.tests : sorted.settings).push(edit);
    } else if (isTest(path) || forTests.has(path)) sorted.tests.push(await editOf(path));
    else if (isScript) sorted.settings.push(await editOf(path));
    else if (isProse(path)) sorted.prose.push(path);
    else {
      const { source, tests } = mayHoldTests(path) ? splitEdit(await editOf(path)) : { source: [{ path }], tests: [] };
      sorted.source.push(...source);
      sorted.tests.push(...tests);
    }
  }
  return { bench, base, commit, files, courses, ...sorted };
}

/** A commit that lacks these edits, and has all the others. */
export async function without(
  { bench: { results }, base, commit }: Subject,
  edits: Subject["source"],
): Promise<string> {
  const files = edits.flatMap(({ path, undone }) => (undone === undefined ? path : []));
  const partly = new Map(edits.flatMap(({ path, undone }) => (undone === undefined ? [] : [[path, undone]])));
  const whole = await layOver(results, commit, { commit: base, files });
  return partly.size === 0 ? whole : scaffold(results, await withFiles(results, whole, partly), commit);
}
