// Which of the files that a commit leaves out a person should hear of: all but the output of a build.

import { posix } from "node:path";
import type { CommitDiff } from "../../core/changes.ts";
import type { Finding } from "../../core/evidence.ts";
import { parseOrNothing } from "../../core/text.ts";
import { findLeftOut } from "../clone/left-out.ts";
import { readText } from "../libraries/library.ts";
import { type Run, runScript } from "../sandbox/command.ts";
import { orNothing, splitAtNul } from "../system/program.ts";
import type { Workspace } from "./workspace.ts";

const MOST_FILES = 1000;
const SOURCE_FILE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|c|cc|cpp|h|hpp|cs|php|sh|vue|svelte|s?css)$/;
const USUAL_OUTPUT =
  /(^|\/)(dist|build|_build|out|target|coverage|htmlcov|[^/]+\.egg-info|\.(next|nuxt|output|svelte-kit|nyc_output))\/|\.(log|map|o|class|coverage)$/;
const REDIRECTION = /(?:>|\btee(?: -a)? )\s*["']?([\w./@+-]+)/g;
const THOSE_THERE = `while IFS= read -r -d '' path; do [ ! -e "./$path" ] || printf '%s\\0' "$path"; done`;

export interface LeftOut {
  /** To be given a fresh checkout in which the checks have run. What is there too, the setup or a check has built. */
  compareWith(checkout: Run): Promise<void>;
  /** The source files that the change seems to import. */
  used(): string[];
  findings(): Finding[];
}

/** For a clone that has just been committed. */
export async function surveyLeftOut(
  run: Run,
  workspace: Workspace,
  { commit, diff }: Pick<CommitDiff, "commit" | "diff">,
): Promise<LeftOut> {
  const { state, results } = workspace;
  const { ignored = [], copied, written = [] } = state;
  const all = await findLeftOut(run, [...ignored, ...copied]);
  const outputs =
    all.length > 0 ? [...ignored, ...entryFoldersOf(await readText(results, commit, "package.json"))] : [];
  const isByHand = (path: string): boolean => copied.includes(path) || written.some((name) => isNamedBy(name, path));
  const looksBuilt = (path: string): boolean =>
    (USUAL_OUTPUT.test(path) || outputs.some((output) => holds(output, path))) && !isUsedIn(diff, path);
  const suspects = all.filter((path) => isByHand(path) || !looksBuilt(path)).slice(0, MOST_FILES);
  const missed = (): string[] => suspects.filter((path) => isByHand(path) || !state.built?.includes(path));
  return {
    async compareWith(checkout) {
      if (missed().every(isByHand)) return;
      const stdin = Buffer.from(`${missed().join("\0")}\0`);
      const there = await orNothing(runScript(checkout, { script: THOSE_THERE, stdin, maxBytes: stdin.length }));
      // A check that has passed does not run again on the same tree.
      if (there?.length) workspace.remember({ built: [...(state.built ?? []), ...splitAtNul(there.toString())] });
    },
    used: () => missed().filter((path) => isUsedIn(diff, path)),
    findings: () =>
      missed().map((path) => ({
        kind: "left-out",
        path,
        text: "It is left out of the commit: it is ignored, empty or inside a submodule.",
      })),
  };
}

/** What a Worker writes itself is no build output, wherever it lies. */
export function noteWritten({ state }: Workspace, names: string[]): void {
  // It is saved with the next change of state, so that no edit waits for the disk.
  state.written = [...new Set([...(state.written ?? []), ...names])].slice(-MOST_FILES);
}

/** The source files that a command writes with `>` or `tee`. */
export function sourcesWrittenBy(command: string): string[] {
  const names = [...command.matchAll(REDIRECTION)].map(([, name = ""]) => posix.normalize(name));
  return names.filter((name) => SOURCE_FILE.test(name));
}

/** A command may give an absolute path, or one from a folder that it has entered. Folders end in a slash. */
function isNamedBy(name: string, path: string): boolean {
  if (path.endsWith("/")) return `/${name}`.includes(`/${path}`);
  return `/${name}`.endsWith(`/${path}`) || path.endsWith(`/${name}`);
}

function holds(outer: string, path: string): boolean {
  return outer === path || (outer.endsWith("/") && path.startsWith(outer));
}

/** A package whose entry points git ignores must build them. */
function entryFoldersOf(manifest = ""): string[] {
  const { main, module, types } = (parseOrNothing(manifest) ?? {}) as Record<string, unknown>;
  const entries = [main, module, types].filter((entry) => typeof entry === "string");
  return entries.map((entry) => posix.normalize(entry).replace(/\/.*/s, "/"));
}

/** Whether an added line names it as an import would: by its folder and its name. */
function isUsedIn(diff: string, path: string): boolean {
  if (!SOURCE_FILE.test(path)) return false;
  const { dir, name } = posix.parse(path);
  const forms = dir ? ["/", "."].map((joint) => posix.basename(dir) + joint + name) : [`./${name}`, `import ${name}`];
  return diff
    .split("\n")
    .some((line) => line.startsWith("+") && !line.startsWith("+++") && forms.some((form) => line.includes(form)));
}
