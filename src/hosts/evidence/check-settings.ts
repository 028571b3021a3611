// The files, and the parts of files, that decide how a check runs. Pure.

import { posix } from "node:path";
import { nameSome } from "../../core/change-wording.ts";
import { parseOrNothing } from "../../core/text.ts";
import type { Course } from "../checks/course.ts";
import type { Edit } from "./edits.ts";

const RUNNER_FILES =
  /(^|\/)(conftest\.py|sitecustomize\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.rspec|\.mocharc[^/]*|\.npmrc|(jest|vitest|ava|karma|playwright)[.-](conf|config|setup|workspace)\.[^/]+)$/;
const RUNNER_KEYS = ["jest", "mocha", "ava"];
const PYTEST_SECTIONS = /^\[tool[.:]pytest\b.*\n?(?:(?!\[).*\n?)*/gm;
const IGNORES_FAILURE = /\|\|\s*(true|:|exit 0|echo)(?!\S*\w)|[;\n]\s*(true|:|exit 0)\s*$|^\s*set \+e/g;
/** What they run is named by their first operand. */
const RUNS_OTHERS = /^(node|deno|python[\d.]*|ruby|go|cargo|make)$/;

export function isRunnerFile(path: string): boolean {
  return RUNNER_FILES.test(path);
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
  const dropped = [...programsOf(before).difference(programsOf(after))];
  const ignored = ({ scripts }: Course): number => scripts.flatMap((each) => each.match(IGNORES_FAILURE) ?? []).length;
  return [
    dropped.length > 0 && `The check no longer runs ${nameSome(dropped, 3)}.`,
    ignored(after) > ignored(before) && "The check now ignores a failure.",
  ].filter((lapse) => lapse !== false);
}

function programsOf({ steps }: Course): Set<string> {
  return new Set(
    steps.map(([path = "", ...args]) => {
      const program = posix.basename(path);
      const operand = RUNS_OTHERS.test(program) && args.find((arg) => arg === "--test" || !arg.startsWith("-"));
      return operand ? `${program} ${operand}` : program;
    }),
  );
}

function packageIn(text: string): Record<string, unknown> {
  return { ...(parseOrNothing(text) as object | undefined) };
}
