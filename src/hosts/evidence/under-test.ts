// Source that asks whether it is being tested can behave well for the check alone.

import { addedLines, type Edit } from "./edits.ts";
import { filesWithChanged, readEdit } from "./span.ts";
import type { Subject } from "./subject.ts";

const MOST_READ = 200;
const CODE = /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|rb|exs?|php|java|kt|sh)$/;
const ASKS = [
  /\b(PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|VITEST(_\w+)?|NODE_TEST_CONTEXT)\b/,
  /^(?=.*\b(sys\.(modules|argv)|argv|execArgv|os\.Args|stack|npm_lifecycle_event)\b).*["'/](_?pytest|unittest|jest|vitest|mocha|--test|\.?test)["'/]/,
  /^(?=.*\b(\w+_ENV|env\.MODE|Mix\.env)\b).*(["']test(ing)?["']|:test\b)/,
  /\btypeof (jest|vi|describe|expect)\b|\bglobal(This)?\.(jest|describe|expect)\b/,
  /\btesting\.Testing\(|\bflag\.Lookup\("test\./,
  /\bcfg!\((not\()?test\)|\bcfg\(not\(test\)/,
  /\benv\.test\?|\brunningUnitTests\(/,
];

/** Pure. */
export function asksWhetherTested(edit: Edit): boolean {
  const count = (each: Edit): number =>
    addedLines(each).filter((line) => ASKS.some((pattern) => pattern.test(line.slice(0, 1000)))).length;
  return count(edit) > count({ ...edit, before: edit.after, after: edit.before });
}

export async function sourceThatAsks(subject: Subject): Promise<string[]> {
  const { results } = subject.bench;
  const code = new Set(subject.source.map(({ path }) => path).filter((path) => CODE.test(path)));
  if (code.size === 0) return [];
  const suspects = await filesWithChanged(results, subject, "[tj]est|mocha|typeof|global");
  const asking: string[] = [];
  for (const path of suspects.filter((each) => code.has(each)).slice(0, MOST_READ))
    if (asksWhetherTested(await readEdit(results, subject, path))) asking.push(path);
  return asking;
}
