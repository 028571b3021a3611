// Copies what setup installed out of a sandbox's folder, so that it works at a path of any length.

import { isUtf8 } from "node:buffer";
import { lstat, readdir, readFile, readlink, symlink, utimes, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import type { SitePaths } from "../sandbox/site.ts";

/** The longest `#!` line that every system reads whole. */
const MAX_SHEBANG = 127;

/** Its files and links. Git would obey the settings in a `.git`, and Python makes its caches again. */
export async function filesUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const paths: string[][] = [];
  for (const entry of entries.filter(({ name }) => !/^(\.git|__pycache__)$/i.test(name))) {
    if (entry.isDirectory())
      paths.push((await filesUnder(join(folder, entry.name))).map((path) => join(entry.name, path)));
    else if (entry.isFile() || entry.isSymbolicLink()) paths.push([entry.name]);
  }
  return paths.flat();
}

/** `seen` are the paths that setup saw. The toolchains in its home were links to the user's. Binary files stay as they are. */
export async function relocateFile(from: string, to: string, seen: SitePaths, checkout: string): Promise<void> {
  const moved = (text: string): string =>
    text.replaceAll(seen.files, () => checkout).replaceAll(seen.home, () => homedir());
  const info = await lstat(from);
  if (info.isSymbolicLink()) return symlink(moved(await readlink(from)), to);
  const content = await readFile(from);
  const namesItsPlace = content.includes(seen.folder) && !content.includes(0) && isUtf8(content);
  const relocated = namesItsPlace ? moved(withStartableShebang(content.toString(), seen.files, checkout)) : content;
  await writeFile(to, relocated, { flag: "wx", mode: (info.mode & 0o755) | 0o600 });
  await utimes(to, info.atime, info.mtime);
}

/** A `#!` line cannot hold a space or a long path. The shell runs the second line here, and Python takes it for a string. */
function withStartableShebang(script: string, files: string, checkout: string): string {
  const [line, python = ""] = /^#!(\/.*\/python[\d.]*)\n/.exec(script) ?? [];
  if (!line || !python.startsWith(files)) return script;
  const path = join(checkout, relative(files, python));
  if (!/\s/.test(path) && Buffer.byteLength(path) + 2 <= MAX_SHEBANG) return script;
  return `#!/bin/sh\n'''exec' "${path.replace(/["$`\\]/g, "\\$&")}" "$0" "$@"\n' '''\n${script.slice(line.length)}`;
}
