// Checking a commit. A check is a function of a tree: a pass is kept by the tree, the command, the template and its links.

import type { Check } from "../../core/checks.ts";
import { chooseCommands } from "../detection/commands.ts";
import { git } from "../git/git.ts";
import { treeOf } from "../git/three-way.ts";
import { keyOfLinks, linkedAt } from "../libraries/library.ts";
import type { Run } from "../sandbox/command.ts";
import { orNothing } from "../system/program.ts";
import { SharedTasks } from "../templates/shared-tasks.ts";
import { type Trial, trialKey, tryCheck } from "../templates/trial.ts";
import { type Course, courseOf } from "./course.ts";
import { flakyTestsOf, rememberFlaky } from "./flaky.ts";
import { type Bench, inFreshCheckout } from "./fresh-checkout.ts";
import { judgeFailure, type Verdict } from "./verdict.ts";

export interface Checked {
  check: Check;
  verdict: Verdict;
  /** It failed at first. */
  wasRepeated?: boolean;
  /** How the commit's own setup failed, if the check had the template's dependencies for that reason. */
  borrowedAfter?: string;
}

export type Tried = Trial & Pick<Checked, "borrowedAfter">;

interface RunOptions {
  /** The test runners are not asked for reports. */
  isPlain?: boolean;
  /** It has just failed, so a pass is not kept: the next run must show that failure too. */
  isRepeat?: boolean;
  /** Looks at the checkout once the commands have run there, if any had to. */
  afterwards?(checkout: Run): Promise<void>;
}

const baseRuns = new SharedTasks<Trial>();

/** Runs all of them, whichever fail. */
export async function checkCommit(
  bench: Bench,
  commit: string,
  checks: Check[],
  afterwards?: RunOptions["afterwards"],
): Promise<Checked[]> {
  const commands = checks.map(({ command }) => command);
  return judgeTrials(bench, commit, checks, await runOnCommit(bench, commit, commands, { afterwards }));
}

export function repositoryChecks({ recipe, template }: Bench): Check[] {
  const { check, otherChecks = [] } = chooseCommands(recipe.repo, template.record.detected);
  return [...(check ? [check] : []), ...otherChecks].map((command) => ({ command, by: "repository" }));
}

/** `trials` are the checks' first runs on this commit, just now. */
export async function judgeTrials(bench: Bench, commit: string, checks: Check[], trials: Tried[]): Promise<Checked[]> {
  const all: Checked[] = [];
  for (const [index, check] of checks.entries()) {
    const { borrowedAfter, ...trial } = trials[index] as Tried;
    const verdict = await judge(bench, commit, check, trial);
    all.push({ check, verdict, wasRepeated: !trial.ok, borrowedAfter });
  }
  return all;
}

/** One after another in one checkout, as CI runs its steps. */
export async function runOnCommit(
  bench: Bench,
  commit: string,
  commands: string[],
  { isPlain, isRepeat, afterwards }: RunOptions = {},
): Promise<Tried[]> {
  const { template } = bench;
  if (commands.length === 0) return [];
  const keysOf = await keysFor(bench, commit);
  const passOf = (command: string): Trial | undefined =>
    keysOf(command)
      .map((key) => template.trials.get(key))
      .find((each) => each?.ok);
  const trials = new Map<string, Tried | undefined>(commands.map((each) => [each, passOf(each)]));
  const due = commands.filter((command) => !trials.get(command));
  if (due.length > 0)
    await inFreshCheckout(bench, commit, async ({ run, borrowedAfter, ...parts }) => {
      for (const command of due) {
        const trial = await tryCheck(run, command, { ...parts, isPlain });
        trials.set(command, { ...trial, borrowedAfter });
        if (borrowedAfter === undefined && !isRepeat) template.trials.set(keysOf(command)[0], trial);
      }
      await afterwards?.(run);
    });
  return commands.map((command) => trials.get(command) as Tried);
}

/** A run is kept under the first. A base commit's is looked up by those who do not know its tree. */
async function keysFor(bench: Bench, commit: string): Promise<(command: string) => [string, string]> {
  const { recipe, results, base, libraries } = bench;
  const tree = await treeOf(results, commit);
  const links = keyOfLinks(await linkedAt(results, commit, libraries));
  return (command) => [
    trialKey((commit === base ? commit : tree) + links, command, recipe.site),
    trialKey(tree + links, command, recipe.site),
  ];
}

/** Even one that failed, so no verdict may rest on it. */
export async function lastRunOn(bench: Bench, commit: string, command: string): Promise<Trial | undefined> {
  return bench.template.trials.get((await keysFor(bench, commit))(command)[0]);
}

export async function runOnce(bench: Bench, commit: string, command: string, options?: RunOptions): Promise<Tried> {
  return (await runOnCommit(bench, commit, [command], options))[0] as Tried;
}

/**
 * Workers who need the same run at the same time share it. The base commit has only the libraries that it was checked against,
 * or all that a library breaks would count as broken already.
 */
export function runOnBase(bench: Bench, command: string, isPlain = false): Promise<Trial> {
  const { template, recipe, base, signal } = bench;
  const libraries = bench.libraries.filter(({ isInherited }) => isInherited);
  const key = `${template.folder} ${isPlain} ${bench.isExtra} ${trialKey(base, command, recipe.site)} ${libraries.map(({ tree }) => tree)}`;
  return baseRuns.join(key, signal, (wanted) => {
    const quietly = { ...bench, libraries, signal: wanted, onBlocked: () => {} };
    return runOnce(quietly, base, command, { isPlain });
  });
}

/** An earlier run will do, even one that failed. */
export async function anyRunOnBase(bench: Bench, command: string): Promise<Trial> {
  return earlierRunOn(bench, bench.base, command) ?? runOnBase(bench, command);
}

export function earlierRunOn({ template, recipe }: Bench, base: string, command: string): Trial | undefined {
  return template.trials.get(trialKey(base, command, recipe.site));
}

async function judge(bench: Bench, commit: string, { command, by }: Check, trial: Trial): Promise<Verdict> {
  const { source } = bench.recipe;
  if (trial.ok) return { name: "passes", trial, flaky: [] };
  if (by !== "repository") return { name: "fails", trial, flaky: [], tests: [], isBaseRed: false };
  if (trial.isMissing && (await isBeyondThisHost(bench, command))) return { name: "cannot-run", trial, flaky: [] };
  const verdict = await judgeFailure(trial, {
    onCommit: (isPlain) => runOnce(bench, commit, command, { isPlain, isRepeat: true }),
    onBase: (isPlain) => runOnBase(bench, command, isPlain),
    knownAsFlaky: flakyTestsOf(source),
  });
  // An outsider's test must not change how other work is judged.
  if (!bench.isExposed && verdict.name !== "adds-flaky-tests") rememberFlaky(source, verdict.flaky);
  if (verdict.name !== "fails-as-before") return verdict;
  if (verdict.doubt) return verdict;
  return { ...verdict, doubt: (await courseAt(bench, commit, command)).stopsEarly ? "chain" : undefined };
}

export function courseAt({ results }: Bench, commit: string, command: string): Promise<Course> {
  return courseOf(command, (path) => orNothing(git(results, ["cat-file", "blob", `${commit}:${path}`])));
}

/** Nobody has asked for the further checks that were found, so one whose program is not installed holds nothing up. */
async function isBeyondThisHost(bench: Bench, command: string): Promise<boolean> {
  const { template, recipe } = bench;
  if (recipe.repo.otherChecks || !template.record.detected.otherChecks?.includes(command)) return false;
  return (await anyRunOnBase(bench, command)).isMissing;
}
