// Runs a check, and finds out from its test runners which tests passed and which failed.

import { extname } from "node:path";
import { clipMiddle, lines, printable } from "../../core/text.ts";
import { type CommandResult, type Run, runCheckCommand, runScript } from "../sandbox/command.ts";
import { orNothing } from "../system/program.ts";
import type { TestReport } from "./formats.ts";
import { ASK_FOR_REPORTS, ASK_NODE_FOR_REPORTS, REPORTERS } from "./reporters.ts";

const MAX_REPORT_BYTES = 200_000_000;
const MAX_OUTPUT_CHARACTERS = 1_000_000;

const FOLDER = 'export DROVER_REPORTS="$TMPDIR/reports"';

/** Node refuses reporters of ours beside one of the project's that has no destination. */
const PREPARE = `${FOLDER}
rm -rf "$DROVER_REPORTS"; mkdir -p "$DROVER_REPORTS/bin"; command=$1; shift
while [ $# -gt 0 ]; do printf %s "$2" > "$DROVER_REPORTS/$1"; shift 2; done
chmod +x "$DROVER_REPORTS/bin/go"
scripts="$command $([ ! -f package.json ] || cat package.json)"
[[ $scripts =~ --test([\\ \\"]|$) && $scripts != *--test-reporter* ]] && echo node || true`;

/** Also the JUnit files that the check has written by itself, as Maven and Gradle do. */
const COLLECT = `${FOLDER}
shopt -s nullglob
show() { printf '%s\\0' "$1"; tr -d '\\0' < "$1"; printf '\\0'; }
for file in "$DROVER_REPORTS"/*.{tests,jest,xml,go}; do show "$file"; done
find . \\( -name .git -o -name node_modules -o -name .venv \\) -prune -o -type f -name '*.xml' -newer "$DROVER_REPORTS/bin" -print0 |
  while IFS= read -r -d '' file; do if grep -q '<testcase' "$file"; then show "$file"; fi; done`;

export interface Reported extends CommandResult {
  /** Undefined if no runner has left a report. */
  tests?: TestReport;
}

/** With `isPlain`, the command runs exactly as it is, and only the reports that it makes by itself are read. */
export async function runWithReport(run: Run, command: string, { isPlain }: { isPlain?: boolean }): Promise<Reported> {
  const args = [command, ...Object.entries(REPORTERS).flat()];
  const usesNodeTests = (await runScript(run, { script: PREPARE, args, maxBytes: 100 })).length > 0;
  const asking = lines(FOLDER, ASK_FOR_REPORTS, usesNodeTests && ASK_NODE_FOR_REPORTS);
  const result = await runCheckCommand(run, lines(!isPlain && asking, command));

  const listing = await orNothing(runScript(run, { script: COLLECT, maxBytes: MAX_REPORT_BYTES }));
  const files = [...(listing ?? "").toString().matchAll(/([^\0]*)\0([^\0]*)\0/g)].map(([, path = "", text = ""]) => ({
    ending: extname(path).slice(1),
    text,
  }));
  if (files.length === 0 && !/^(not )?ok\b/m.test(result.text)) return result;
  const { goOutputIn, isTap, joinReports, readReport } = await import("./formats.ts");
  if (isTap(result.text)) files.push({ ending: "tap", text: result.text });
  if (files.length === 0) return result;
  const fromGo = files.flatMap(({ ending, text }) => (ending === "go" ? goOutputIn(text) : [])).join("");
  return {
    ...result,
    text: lines(clipMiddle(printable(fromGo).trimEnd(), MAX_OUTPUT_CHARACTERS), result.text),
    tests: joinReports(files.map(({ ending, text }) => readReport(ending, text))),
  };
}
