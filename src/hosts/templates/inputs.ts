// What of a commit its setup depends on. That is watched, not guessed: a file that setup reads gets a new access time.

import { lstat, lutimes, readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import PQueue from "p-queue";
import { git, SUBMODULE_MODE } from "../git/git.ts";
import { parseRawDiff, type RawChange } from "../git/raw-diff.ts";
import { orNothing, splitAtNul } from "../system/program.ts";

/** A file system that updates access times sparingly still does so for one that is older than the file. */
const LONG_AGO = new Date("2000-01-01");
const MOST_FILES_SEARCHED = 200;
const FOLDER_MODE = "040000";

/** These decide what a checkout holds. */
const SHAPES_A_CHECKOUT = /(^|\/)\.git(attributes|modules)$/;
/** Installers copy these into a package's description, so it only matters that they are there. */
const DESCRIPTION = /^(readme|changelog|changes|history|licen[sc]e|copying|notice|authors)(\.txt)?$|^[^/]*\.(md|rst)$/i;
/** To ask whether a file exists leaves no trace. Programs ask that of names like these. */
const SETTINGS =
  /^\.|^(makefile|gemfile|requirements|constraints)|\.config\.|\.(json|toml|ya?ml|cfg|ini|lock|gyp|mk|xml|gradle|kts|work)$/i;

export interface Inputs {
  /** The files that were read, and the folders that were listed. */
  paths: string[];
  /** They could not be watched. */
  isAll: boolean;
  /** The command, which may itself ask for a file. */
  command: string;
  /** It is a package manager's own install, which makes nothing out of a README. */
  isInstaller: boolean;
}

/** Runs `setUp` on a checkout of `commit` at `files`. Gives no paths where access times are not kept. */
export async function watchInputs<Result>(
  { files, history, commit }: { files: string; history: string; commit: string },
  setUp: () => Promise<Result>,
): Promise<{ result: Result; paths: string[] | undefined }> {
  const tracked = [".", ...splitAtNul(await git(history, ["ls-tree", "-r", "-t", "-z", "--name-only", commit]))];
  const queue = new PQueue({ concurrency: 32 });
  const forEach = <Each>(act: (path: string) => Promise<Each>): Promise<(Each | undefined)[]> =>
    queue.addAll(tracked.map((path) => () => orNothing(act(join(files, path)))));
  const changedAt = new Map<string, number>();
  const age = async (path: string): Promise<void> => {
    await lutimes(path, LONG_AGO, (await lstat(path)).mtime);
    changedAt.set(path, (await lstat(path)).ctimeMs);
  };
  // To link to a file, as pnpm does, or to overwrite it, is no access.
  const isUnread = async (path: string): Promise<boolean> => {
    const info = await lstat(path);
    return info.atimeMs === LONG_AGO.getTime() && (info.isDirectory() || info.ctimeMs === changedAt.get(path));
  };

  const probe = join(files, ".git/HEAD");
  await age(probe);
  await readFile(probe);
  if (await isUnread(probe)) return { result: await setUp(), paths: undefined };

  await forEach(age);
  const result = await setUp();
  const unread = await forEach(isUnread);
  return { result, paths: tracked.filter((_, index) => !unread[index]) };
}

/** Whether a setup that was run on commit `from` could come out otherwise on commit `to`. */
export async function differInInputs(history: string, inputs: Inputs, from: string, to: string): Promise<boolean> {
  if (from === to) return false;
  const known = new Set(inputs.paths);
  const changes = (await changesBetween(history, from, to)).filter(
    ({ path, status }) => !(inputs.isInstaller && DESCRIPTION.test(path) && /[AM]/.test(status)),
  );
  const isInput = ({ path, status, formerMode, mode }: RawChange): boolean => {
    if ([formerMode, mode].includes(SUBMODULE_MODE) || SHAPES_A_CHECKOUT.test(path) || inputs.isAll) return true;
    return status === "M" ? mode !== FOLDER_MODE && known.has(path) : known.has(path) || known.has(dirname(path));
  };
  if (changes.some(isInput)) return true;

  const beside = new Set(inputs.paths.map((path) => dirname(path)));
  const sought = inputs.command ? changes.filter(({ status }) => status !== "M") : [];
  if (sought.some(({ path }) => beside.has(dirname(path)) && SETTINGS.test(basename(path)))) return true;
  return areNamed(history, inputs, from, sought);
}

/** Whether the command, or a script that it read, names one of these files. */
async function areNamed(history: string, inputs: Inputs, commit: string, changes: RawChange[]): Promise<boolean> {
  const paths = changes.map(({ path }) => path);
  if (paths.some((path) => inputs.command.includes(path))) return true;
  // A lock file names the files of other packages.
  const scripts = inputs.paths.filter((path) => path !== "." && !/lock|\.sum$/i.test(basename(path)));
  if (paths.length === 0 || scripts.length === 0) return false;
  if (scripts.length > MOST_FILES_SEARCHED) return true;
  const search = ["--literal-pathspecs", "grep", "-l", "-I", "-F", "-w", "--max-depth=0", "-f", "-", commit];
  return (await git(history, [...search, "--", ...scripts], { input: paths.join("\n"), alsoFine: [1] })) !== "";
}

async function changesBetween(history: string, from: string, to: string): Promise<RawChange[]> {
  return parseRawDiff(await git(history, ["diff-tree", "-r", "-t", "-z", "--no-renames", "--raw", from, to]));
}
