// Gives a person's checkout what setup installs for its commit. Setup runs in a sandbox, and only files come out.

import { existsSync } from "node:fs";
import { appendFile, lstat, mkdir, readFile, rm, rmdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import PQueue from "p-queue";
import { count } from "../../core/text.ts";
import { type Bench, takeInstalled } from "../checks/fresh-checkout.ts";
import { INSTALLED, patternFor } from "../clone/litter.ts";
import { chooseCommands } from "../detection/commands.ts";
import { userGit } from "../git/git.ts";
import { isReal } from "../system/folders.ts";
import { orNothing, splitAtNul } from "../system/program.ts";
import { filesUnder, relocateFile } from "../templates/relocation.ts";

const RECORD = ".git/drover-installed.json";
const EXCLUDES = ".git/info/exclude";

/** How each file was when Drover put it there. One that is otherwise now, or is not listed, is the person's. */
type Stamps = Map<string, string>;

/** Returns what the person should know, if it is not all as setup would leave it. */
export async function install(bench: Bench, commit: string, folder: string): Promise<string | undefined> {
  const { setup } = chooseCommands(bench.recipe.repo, bench.template.record.detected);
  if (!setup && (await bench.template.serves(commit, bench.results))) return undefined;
  const remedy = `If it does not run, read the change and then run ${setup ? `\`${setup}\`` : "its setup"} there.`;
  return takeInstalled(bench, commit, async ({ folder: installed, seen, borrowedAfter }) => {
    const [stamps, paths] = [await stampsIn(folder), await filesUnder(installed)];
    await uninstall(folder, [...stamps.keys()]);
    const placed: Stamps = new Map();
    const kept: string[] = [];
    const queue = new PQueue({ concurrency: 16 });
    try {
      for (const [parent, files] of Map.groupBy(paths, (path) => dirname(path))) {
        const isOpen = await makeWay(folder, parent);
        const place = async (path: string): Promise<void> => {
          if (!isOpen || (await stampOf(folder, path))) return void kept.push(path);
          await relocateFile(join(installed, path), join(folder, path), seen, folder);
          placed.set(path, (await stampOf(folder, path)) ?? "");
        };
        await queue.addAll(files.map((path) => () => place(path)));
      }
    } finally {
      await queue.onIdle();
      await writeFile(join(folder, RECORD), JSON.stringify([...placed]));
    }
    await ignore(folder, [...placed.keys()]);
    if (bench.template.record.hasSetupFailed) return `Its setup fails in the sandbox. ${remedy}`;
    if (borrowedAfter !== undefined)
      return `It has the dependencies of its base commit, since its own setup fails without your logins. ${remedy}`;
    if (kept.length === 0) return undefined;
    return `Setup would have replaced ${count(kept.length, "file")} of yours, such as ${kept[0]}, which stay as they are. ${remedy}`;
  });
}

/** Removes those of `paths` that Drover has put there and the person has not changed, and the folders that they leave empty. */
export async function uninstall(folder: string, paths: string[]): Promise<void> {
  const stamps = await stampsIn(folder);
  const parents = new Set<string>();
  for (const path of paths.filter((each) => stamps.has(each) && isReal(dirname(join(folder, each))))) {
    if (stamps.get(path) === (await stampOf(folder, path))) await rm(join(folder, path));
    for (let parent = dirname(path); parent !== "."; parent = dirname(parent)) parents.add(parent);
  }
  for (const parent of [...parents].sort().reverse()) await orNothing(rmdir(join(folder, parent)));
}

/** A repository may leave it to its developers' own settings to ignore what is installed. */
async function ignore(folder: string, installed: string[]): Promise<void> {
  const untracked = new Set(splitAtNul(await userGit(folder, ["ls-files", "-z", "--others", "--exclude-standard"])));
  // File by file outside the usual folders, so that what the person adds beside them is not ignored too.
  const outermost = (path: string): string => {
    const found = INSTALLED.exec(path);
    return found ? path.slice(0, found.index + found[0].length) : path;
  };
  const own = [...new Set(installed.filter((path) => untracked.has(path)).map(outermost))];
  if (own.length === 0) return;
  await mkdir(dirname(join(folder, EXCLUDES)), { recursive: true });
  await appendFile(join(folder, EXCLUDES), `\n${own.map(patternFor).join("\n")}\n`);
}

/** Not through a link or over a file, which may be the commit's or the person's. */
async function makeWay(root: string, path: string): Promise<boolean> {
  const folder = join(root, path);
  if (path === ".") return true;
  const info = await orNothing(lstat(folder));
  if (info) return info.isDirectory() && isReal(folder);
  if (!(await makeWay(root, dirname(path)))) return false;
  await mkdir(folder);
  return true;
}

async function stampsIn(folder: string): Promise<Stamps> {
  const file = join(folder, RECORD);
  return new Map(existsSync(file) ? JSON.parse(await readFile(file, "utf8")) : []);
}

async function stampOf(folder: string, path: string): Promise<string | undefined> {
  const info = await orNothing(lstat(join(folder, path)));
  return info && `${info.size} ${info.mtimeMs}`;
}
