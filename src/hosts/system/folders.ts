// Whole trees of files, handled by the programs that are quick at it.
import { constants, existsSync, realpathSync } from "node:fs";
import {
  lstat,
  mkdir,
  open,
  readFile,
  readlink,
  realpath,
  rm,
  symlink,
  unlink,
  utimes,
  writeFile,
} from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { orNothing, runProgram, splitAtNul } from "./program.ts";

/** macOS only, and Node has no name for it. */
const O_NOFOLLOW_ANY = 0x20000000;

/** Where the file system can, the copy shares its blocks with the original until either is written. Never its inodes. */
function copyCommand(platform: NodeJS.Platform): string[] {
  return platform === "darwin" ? ["cp", "-c", "-R", "-p"] : ["cp", "-a", "--reflink=auto"];
}

export async function copyInto(folder: string, sources: string[]): Promise<void> {
  await mkdir(folder, { recursive: true });
  await runProgram("nice", [...copyCommand(process.platform), ...sources, folder]);
}

/** What cannot be read counts as nothing. */
export async function sizeOf(folders: string[]): Promise<{ bytes: number; files: number }> {
  const script = `find "$@" | wc -l; du -skc "$@" | tail -1`;
  const answer = (await orNothing(runProgram("sh", ["-c", script, "sh", ...folders]))) ?? "";
  const [files, kilobytes] = answer.split("\n").map((line) => Number.parseInt(line, 10));
  return { bytes: (kilobytes || 0) * 1024, files: files || 0 };
}

/** Also where a build has made folders read-only. */
export async function removeTrees(...paths: string[]): Promise<void> {
  const present = paths.filter((path) => existsSync(path));
  if (present.length === 0 || (await orNothing(runProgram("nice", ["rm", "-rf", ...present]))) !== undefined) return;
  await orNothing(runProgram("chmod", ["-R", "u+rwX", ...present]));
  for (const path of present) await rm(path, { recursive: true, force: true, maxRetries: 3 });
}

/** The files under `folder` that hold any of `needles`, relative to it. Links are not followed. */
export async function filesHolding(folder: string, needles: string[]): Promise<string[]> {
  const options = [
    "--files-with-matches",
    "--null",
    "--fixed-strings",
    "--text",
    "--hidden",
    "--no-ignore",
    "--no-config",
    "--encoding=none",
  ];
  const found = await runProgram("rg", [...options, "--file=-", folder], { input: needles.join("\n"), alsoFine: [1] });
  return splitAtNul(found).map((path) => path.slice(folder.length + 1));
}

export async function linksHolding(folder: string, needle: string): Promise<string[]> {
  const found = await runProgram("find", [folder, "-type", "l", "-lname", `*${needle}*`, "-print0"]);
  return splitAtNul(found).map((path) => path.slice(folder.length + 1));
}

/** Each replacement must be as long as what it replaces, which keeps binary files whole. Times are kept for build tools. */
export async function replaceIn(
  folder: string,
  paths: string[],
  replacements: [from: string, to: string][],
): Promise<void> {
  const bytesOf = (text: string): string => Buffer.from(text).toString("latin1");
  const replace = (text: string): string =>
    replacements.reduce((result, [from, to]) => result.replaceAll(bytesOf(from), bytesOf(to)), text);
  for (const path of paths.map((each) => join(folder, each))) {
    const info = await orNothing(lstat(path));
    if (!info) continue;
    const content = replace(info.isSymbolicLink() ? await readlink(path, "latin1") : await readFile(path, "latin1"));
    // A changed Mach-O file has a broken signature, and macOS will not load it.
    if (content.startsWith("\xcf\xfa\xed\xfe")) continue;
    await unlink(path);
    if (info.isSymbolicLink()) await symlink(Buffer.from(content, "latin1"), path);
    else
      await writeFile(path, content, { encoding: "latin1", mode: info.mode }).then(() =>
        utimes(path, info.atime, info.mtime),
      );
  }
}

/** It exists, and no link is on the way to it. */
export function isReal(path: string): boolean {
  return existsSync(path) && realpathSync(path) === path;
}

/** Makes `path` under `root` out of real folders. A link that a sandbox has left on the way is removed, not followed. */
export async function plainFolder(root: string, path: string): Promise<string> {
  let folder = root;
  for (const name of path.split("/")) {
    folder = join(folder, name);
    const info = await orNothing(lstat(folder));
    if (info && !info.isDirectory()) await unlink(folder);
    await mkdir(folder, { recursive: true });
  }
  return folder;
}

/** Not if a sandbox has put a link on the way, which may lead to a file of the user's. */
export async function removeInside(root: string, path: string): Promise<void> {
  const [inside, folder] = await Promise.all(
    [root, dirname(join(root, path))].map((each) => orNothing(realpath(each))),
  );
  if (inside && folder === dirname(join(inside, path))) await rm(join(root, path), { force: true, recursive: true });
}

/** For a folder in which a sandbox has run. */
export async function writePlainFile(root: string, path: string, content: string | Uint8Array): Promise<void> {
  const file = join(await plainFolder(root, dirname(path)), basename(path));
  await rm(file, { force: true, recursive: true });
  await writeFile(file, content, { flag: "wx", mode: 0o600 });
}

/** From a folder in which a sandbox is running. Nothing if a link is on the way, even one that is there only for a moment. */
export async function readPlainFile(root: string, path: string, mostBytes: number): Promise<Buffer | undefined> {
  const inside = await orNothing(realpath(root));
  if (!inside) return undefined;
  const [wanted, isMac] = [join(inside, path), process.platform === "darwin"];
  const flags = constants.O_RDONLY | constants.O_NONBLOCK | (isMac ? O_NOFOLLOW_ANY : constants.O_NOFOLLOW);
  const file = await orNothing(open(wanted, flags));
  if (!file) return undefined;
  try {
    if (!isMac && (await readlink(`/proc/self/fd/${file.fd}`)) !== wanted) return undefined;
    const info = await file.stat();
    if (!info.isFile() || info.nlink > 1 || info.size > mostBytes) return undefined;
    const { buffer, bytesRead } = await file.read(Buffer.alloc(info.size));
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}
