// Which of a change's lines can be undone without its tests failing.

import { awakeTimeout } from "../../core/awake.ts";
import type { Finding } from "../../core/evidence.ts";
import { clip, count, lines, listed } from "../../core/text.ts";
import { earlierRunOn, lastRunOn, repositoryChecks, runOnce } from "../checks/check.ts";
import { type Bench, unlessSetupFails } from "../checks/fresh-checkout.ts";
import { git } from "../git/git.ts";
import { changedFiles, layOver, scaffold, treeOf, withFiles } from "../git/three-way.ts";
import { orNothing } from "../system/program.ts";
import { decode, type Edit, rowsOf } from "./edits.ts";
import { forExtraRuns } from "./gather.ts";
import { type Hunk, hunksOf, inGroups, placeOf, spanOf, undo } from "./hunks.ts";
import { isInInlineTests } from "./inline-tests.ts";
import { readEdit } from "./span.ts";
import { type Subject, subjectOf } from "./subject.ts";

const BUDGET = { groups: 12, minutes: 15, files: 100 };
const MOST_PLACES = 10;
const LINES_SHOWN = 12;

export interface LinesToTry {
  commit: string;
  /** Otherwise all of it is undone at once first, since no test may notice even that. */
  isProven: boolean;
  generated: string[];
}

export async function tryLines(bench: Bench, { commit, isProven, generated }: LinesToTry): Promise<Finding[]> {
  const deadline = awakeTimeout(BUDGET.minutes * 60_000);
  try {
    const span = { base: bench.base, commit, files: await changedFiles(bench.results, bench.base, commit) };
    const subject = await subjectOf(forExtraRuns(bench, deadline.signal), span, repositoryChecks(bench));
    const paths = subject.source.map(({ path }) => path).filter((path) => !generated.includes(path));
    const { edits, hunks } = await hunksIn(subject, paths.slice(0, BUDGET.files));
    const groups = inGroups(hunks, BUDGET.groups);
    const tried: { group: Hunk[]; isNoticed: boolean }[] = [];
    const isNoticed = async (group: Hunk[]): Promise<boolean> => fails(subject, await undoing(subject, edits, group));
    try {
      if (!isProven && groups.length > 1 && !(await isNoticed(hunks))) tried.push({ group: hunks, isNoticed: false });
      else for (const group of groups) tried.push({ group, isNoticed: await isNoticed(group) });
    } catch (error) {
      if (!deadline.signal.aborted) throw error;
    }
    const missed = tried.flatMap(({ group, isNoticed }) => (isNoticed ? [] : group));
    const text = [
      `Undid ${tried.flatMap(({ group }) => group).length} of ${count(hunks.length, "hunk")} of source, in ${count(tried.length, "group")}. The check passed without ${missed.length} of them.`,
      deadline.signal.aborted && `It stopped after ${BUDGET.minutes} minutes.`,
      paths.length > BUDGET.files && `Only ${BUDGET.files} of its ${paths.length} files were looked at.`,
    ];
    return [
      ...[...Map.groupBy(missed, ({ path }) => path)].map(([path, some]) => untestedIn(path, some)),
      { kind: "lines-tried", text: text.filter(Boolean).join(" ") },
    ];
  } finally {
    deadline.clear();
  }
}

async function hunksIn(subject: Subject, paths: string[]): Promise<{ edits: Edit[]; hunks: Hunk[] }> {
  const { bench, base, commit } = subject;
  const edits: Edit[] = [];
  const hunks: Hunk[][] = [];
  for (const path of paths) {
    const edit = await readEdit(bench.results, subject, path);
    if (rowsOf(edit.after).length === 0) continue;
    const diff = ["--literal-pathspecs", "diff", "--unified=0", "--no-renames", base, commit, "--", path];
    edits.push(edit);
    hunks.push(
      hunksOf(edit, (await orNothing(git(bench.results, diff))) ?? "").filter(
        (hunk) => !isInInlineTests(edit, hunk.at),
      ),
    );
  }
  return { edits, hunks: hunks.flat() };
}

async function undoing({ bench: { results }, base, commit }: Subject, edits: Edit[], group: Hunk[]): Promise<string> {
  const byPath = Map.groupBy(group, ({ path }) => path);
  const texts = new Map<string, string>();
  const whole: string[] = [];
  for (const { path, before = "", after = "" } of edits.filter(({ path }) => byPath.has(path))) {
    const text = undo(after, byPath.get(path) ?? []);
    if (text === before) whole.push(path);
    else texts.set(path, text);
  }
  const laid = await layOver(results, commit, { commit: base, files: whole });
  const tree = await treeOf(results, await withFiles(results, laid, texts));
  // The base has probably been checked already.
  return tree === (await treeOf(results, base)) ? base : scaffold(results, tree, commit);
}

/** An earlier failure will do here, so that a job that had to give way goes on where it was. */
async function fails({ bench, commit }: Subject, undone: string): Promise<boolean> {
  for (const [index, { command }] of repositoryChecks(bench).entries()) {
    // A linter that misses an unused import tests nothing.
    const isSuite =
      index === 0 || ((await lastRunOn(bench, commit, command)) ?? earlierRunOn(bench, bench.base, command))?.tests;
    if (!isSuite) continue;
    const trial =
      (await lastRunOn(bench, undone, command)) ?? (await unlessSetupFails(runOnce(bench, undone, command)));
    if (!trial?.ok) return true;
  }
  return false;
}

function untestedIn(path: string, hunks: Hunk[]): Finding {
  const more = hunks.length > MOST_PLACES ? [`${hunks.length - MOST_PLACES} more places`] : [];
  const places = listed([...hunks.slice(0, MOST_PLACES).map(placeOf), ...more]);
  const signed = (sign: string, all: string[]): string[] =>
    all.flatMap((line) => (line.trim() ? `${sign} ${clip(decode(line).trimEnd(), 200)}` : []));
  const shown = hunks.flatMap(({ removed, added }) => [...signed("-", removed), ...signed("+", added)]);
  return {
    kind: "untested-lines",
    path,
    text: `No test notices when its change to ${/^\d+$/.test(places) ? "line" : "lines"} ${places} is undone.`,
    lines: hunks.map(spanOf),
    excerpt: lines(...shown.slice(0, LINES_SHOWN)),
  };
}
