// Git and installers write absolute paths. When the home has been moved, those that led into it are written anew.

import { isUtf8 } from "node:buffer";
import { existsSync, globSync, readFileSync, realpathSync } from "node:fs";
import { lstat, readFile, readlink, rename, rm, symlink, utimes, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { replaceFile } from "../core/disk.ts";
import { type Home, homeOf } from "../core/home.ts";
import { log } from "../core/log.ts";
import { removeTrees } from "./system/folders.ts";
import { runProgram, splitAtNul } from "./system/program.ts";

const LONGEST_TEXT = "16M";

interface Location {
  /** Every path that the home has had, the first one first. */
  roots: string[];
  /** Its folders as files name them. */
  folders: string[];
}

export class MovedHome {
  /** Resolves once the files are in order. Until they are, each start tries again. */
  readonly mended: Promise<void>;
  /** This is the first start at its new place. */
  readonly isNew: boolean;
  readonly #home: Home;
  readonly #roots: string[];

  constructor(home: Home) {
    const file = join(home.root, "location.json");
    const folders = foldersOf(home, realpathSync(home.root), realpathSync(home.workspaces));
    const isKnown = existsSync(file);
    const last: Location = isKnown
      ? JSON.parse(readFileSync(file, "utf8"))
      : (guessFrom(home) ?? { roots: [], folders });
    this.#home = home;
    this.#roots = [...new Set([...last.roots, home.root])];
    const moves = new Map(
      last.folders.flatMap((from, at) => (from === folders[at] ? [] : [[from, folders[at] ?? from]])),
    );
    this.isNew = moves.size > 0;
    const note = (): void => replaceFile(file, JSON.stringify({ roots: this.#roots, folders } satisfies Location));
    this.mended = (isKnown && moves.size === 0 ? Promise.resolve() : mend(home, moves).then(note)).catch(
      (error: unknown) => log.error("Following the home to its new place", error),
    );
  }

  /** Where a clone in the home first lay. Names that are made from its path then stay the same. */
  firstPathOf(path: string): string {
    const [first = this.#home.root] = this.#roots;
    return dirname(path) === this.#home.clones ? join(homeAt(first).clones, basename(path)) : path;
  }

  /** The server knows a checkout by the path at which it was made. */
  checkoutNow(path: string): string {
    const former = this.#roots.map((root) => `${homeAt(root).checkouts}/`).find((each) => path.startsWith(each));
    return former ? join(this.#home.checkouts, path.slice(former.length)) : path;
  }
}

function homeAt(root: string): Home {
  return homeOf({ DROVER_HOME: root });
}

function foldersOf(home: Home, realRoot: string, realWorkspaces: string): string[] {
  return [home.sources, home.clones, home.checkouts, homeAt(realRoot).checkouts, realWorkspaces];
}

/** Earlier releases kept no note, but what they borrowed from says where the home was. */
function guessFrom(home: Home): Location | undefined {
  const [file] = globSync("wrk_*/results.git/objects/info/alternates", { cwd: home.workspaces });
  const [, root] =
    /^(\/.*)\/sources\/[^/]+\/objects$/m.exec(file ? readFileSync(join(home.workspaces, file), "utf8") : "") ?? [];
  if (!root || root === home.root) return undefined;
  return { roots: [root], folders: foldersOf(homeAt(root), root, homeAt(root).workspaces) };
}

async function mend(home: Home, moves: Map<string, string>): Promise<void> {
  if (moves.size === 0) return;
  log.info("The home has been moved, so the paths in its workspaces are being rewritten.");
  // An overlay's scratch folder cannot be read, and is made again.
  await removeTrees(
    ...globSync("*.records/overlay", { cwd: home.workspaces }).map((each) => join(home.workspaces, each)),
  );
  const folders = [home.sources, home.workspaces, home.checkouts].filter(existsSync).map((each) => realpathSync(each));
  const search = ["--files-with-matches", "--null", "--fixed-strings", "--hidden", "--no-ignore", "--no-config"];
  const former = [...moves.keys()];
  // A Worker may have left folders that cannot be read.
  const files = await runProgram("rg", [...search, `--max-filesize=${LONGEST_TEXT}`, "--file=-", ...folders], {
    input: former.join("\n"),
    alsoFine: [1, 2],
  });
  const links = await runProgram("find", [...folders, "-type", "l", "-lname", "/*", "-print0"], { alsoFine: [1] });
  // A new path may hold an old one, so it is matched too, and a second run changes nothing.
  const paths = [...former, ...moves.values()].sort((one, other) => other.length - one.length);
  const pattern = new RegExp(`(?:${paths.map((path) => path.replace(/[^\w/]/g, "\\$&")).join("|")})(?![\\w.-])`, "g");
  const moved = (text: string): string => text.replace(pattern, (path) => moves.get(path) ?? path);
  for (const path of [...splitAtNul(files), ...splitAtNul(links)])
    await rewrite(path, moved).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "EACCES" && error.code !== "ENOENT") throw error;
    });
}

/** Binary files stay as they are. Times are kept for build tools. */
async function rewrite(path: string, moved: (text: string) => string): Promise<void> {
  const info = await lstat(path);
  const content = info.isSymbolicLink() ? await readlink(path, "buffer") : await readFile(path);
  const text = moved(content.toString());
  if (content.includes(0) || !isUtf8(content) || text === content.toString()) return;
  const draft = join(dirname(path), ".drover-moved");
  await rm(draft, { force: true, recursive: true });
  if (info.isSymbolicLink()) await symlink(text, draft);
  else {
    await writeFile(draft, text, { flag: "wx", mode: info.mode });
    await utimes(draft, info.atime, info.mtime);
  }
  await rename(draft, path);
}
