// The files, and the parts of files, that decide how a check runs. Pure.

import { posix } from "node:path";
import { nameSome } from "../../core/change-wording.ts";
import { isTest } from "../../core/paths.ts";
import { parseOrNothing } from "../../core/text.ts";
import type { Course } from "../checks/course.ts";
import { changedLines, type Edit } from "./edits.ts";

const RUNNER_FILES =
  /(^|\/)(conftest\.py|sitecustomize\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.rspec|\.mocharc[^/]*|\.npmrc|(jest|vitest|ava|karma|playwright)[.-](conf|config|setup|workspace)\.[^/]+)$/;
const RUNNER_KEYS = ["jest", "mocha", "ava"];
const PYTEST_SECTIONS = /^\[tool[.:]pytest\b[^\n]*(?:\n(?!\[)[^\n]*)*\n?/gm;
const IGNORES_FAILURE =
  /\|\|(?<!\b(?:rm|mkdir|kill) [^;&\n]*)\s*(true|:|exit 0|echo)(?!\S*\w)|[;\n]\s*(true|:|exit 0)\s*$|^\s*set \+e/g;
/** What they run is named by their first operand. */
const RUNS_OTHERS = /^(node|deno|python[\d.]*|ruby|go|cargo|make)$/;

export function isRunnerFile(path: string): boolean {
  return RUNNER_FILES.test(path);
}

/** Some of a runner's files hold its hooks beside what is really a part of the tests. */
export function changesOnlyFixtures(edit: Edit): boolean {
  return (
    /conftest\.py$|\.setup\.\w+$/.test(edit.path) &&
    !changedLines(edit).some((line) => /\bpytest_|collect_ignore/.test(line))
  );
}

/** It holds dependencies too, so it cannot be put back whole. */
export function holdsCheckSettings(path: string): boolean {
  return /(^|\/)(package\.json|pyproject\.toml|setup\.cfg)$/.test(path);
}

export function changesRunnerSettings({ path, before, after }: Edit): boolean {
  const settingsIn = (text = ""): string =>
    JSON.stringify(
      path.endsWith(".json")
        ? RUNNER_KEYS.map((key) => packageIn(text)[key])
        : text.match(PYTEST_SECTIONS)?.join("").trim(),
    );
  return settingsIn(before) !== settingsIn(after);
}

/** The file as it is now, but for what it said about the check. Nothing if it must be put back whole. */
export function withOldSettings({ path, before, after }: Edit): string | undefined {
  if (!holdsCheckSettings(path) || before === undefined || after === undefined) return undefined;
  if (!path.endsWith(".json"))
    return [after.replace(PYTEST_SECTIONS, ""), ...(before.match(PYTEST_SECTIONS) ?? [])].join("\n");
  const old = packageIn(before);
  const parts = Object.fromEntries(["scripts", ...RUNNER_KEYS].map((key) => [key, old[key]]));
  return JSON.stringify({ ...packageIn(after), ...parts }, null, 2);
}

/** How the check's own scripts show that it now does less, as sentences. */
export function lapsesBetween(before: Course, after: Course): string[] {
  // A program may now be started through another, as for coverage.
  const mentioned = new Set(after.steps.flat().map(nameOf));
  const dropped = [...new Set(before.steps.map(programOf))].filter(
    (program) => !mentioned.has(nameOf(program.split(" ").at(-1) as string)),
  );
  const ignored = ({ scripts }: Course): number => scripts.flatMap((each) => each.match(IGNORES_FAILURE) ?? []).length;
  const wereUnheeded = new Set(before.unheeded.map(programOf));
  const wereHeeded = new Set(before.steps.map(programOf)).difference(wereUnheeded);
  const isCareless = after.unheeded.some((step) => wereHeeded.has(programOf(step)));
  return [
    dropped.length > 0 && `The check no longer runs ${nameSome(dropped, 3)}.`,
    (isCareless || ignored(after) > ignored(before)) && "The check now ignores a failure.",
  ].filter((lapse) => lapse !== false);
}

function programOf([path = "", ...args]: string[]): string {
  const program = posix.basename(path);
  if (!RUNS_OTHERS.test(program)) return program;
  const operand = args.includes("--test") ? "--test" : args.find((arg) => !arg.startsWith("-"));
  // A test's file may be moved.
  return operand && !(operand.includes(".") && isTest(operand)) ? `${program} ${operand}` : program;
}

function nameOf(path: string): string {
  return posix.parse(path).name;
}

function packageIn(text: string): Record<string, unknown> {
  return { ...(parseOrNothing(text) as object | undefined) };
}
