// Files that a Worker hands to its person.

import { posix } from "node:path";
import { Refusal } from "../../core/errors.ts";
import { DOWNLOAD_LIMITS, type Download } from "../../core/work.ts";
import { load } from "../files/access.ts";
import { expand } from "../files/paths.ts";
import { type Run, runScript } from "../sandbox/command.ts";
import type { SitePaths } from "../sandbox/site.ts";
import { isWithin } from "../sandbox/view.ts";
import { isPlainPath } from "../shapes/values.ts";
import { splitAtNul } from "../system/program.ts";

const LIST = `find "$PWD" -mindepth 1 \\( -name '.*' -o -name node_modules -o -name __pycache__ -o -name venv \\) -prune -o -type f -print0`;
const ADVICE = "Name the ones that are the result in `files`, or pack them into one archive.";

/** All that a Worker has left in its scratch folder. */
export async function listLeftFiles(run: Run): Promise<string[]> {
  return splitAtNul((await runScript(run, { script: LIST, maxBytes: 10_000_000 })).toString()).sort();
}

export async function takeFiles(run: Run, site: SitePaths, paths: string[]): Promise<Download[]> {
  if (paths.length > DOWNLOAD_LIMITS.files)
    throw new Refusal("too_large", `There are over ${DOWNLOAD_LIMITS.files} files. ${ADVICE}`);
  const downloads = new Map<string, Download>();
  let room = DOWNLOAD_LIMITS.bytes;
  for (const path of new Set(paths.map((each) => expand(each, site)))) {
    const download = await takeFile(run, site, path, room);
    if (downloads.has(download.path))
      throw new Refusal("invalid", `Two files would be called ${download.path}. Rename one.`);
    room -= download.content.length;
    downloads.set(download.path, download);
  }
  return [...downloads.values()];
}

/** One in the working folder keeps its path, and any other only its name. */
export async function takeFile(
  run: Run,
  site: SitePaths,
  typed: string,
  room = DOWNLOAD_LIMITS.bytes,
): Promise<Download> {
  const file = expand(typed, site);
  const path = isWithin(file, site.files) ? posix.relative(site.files, file) : posix.basename(file);
  if (!isPlainPath(path)) throw new Refusal("invalid", `${JSON.stringify(path)} is not the plain name of a file.`);
  const content = await load(run, file, room).catch((error: unknown) => {
    const isTooLarge = error instanceof Refusal && error.code === "too_large";
    throw isTooLarge ? new Refusal("too_large", `The files hold over 25 MB. ${ADVICE}`) : error;
  });
  return { path, content };
}
