// What is large in a template becomes a layer that all its copies share. The rest is copied, since a folder that lies
// in a layer cannot be renamed, and Workers rename folders of source.

import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { recordsOf } from "../sandbox/placement.ts";
import { isWithin } from "../sandbox/view.ts";
import { isReal } from "../system/folders.ts";
import { runProgram } from "../system/program.ts";

const SHARED_FROM_KILOBYTES = 1000;

/** `caches` holds the home, and `installed` the large folders that setup made in the clone. */
export function layersOf(template: string): { caches: string; installed: string } {
  return { caches: join(recordsOf(template), "caches"), installed: join(recordsOf(template), "installed") };
}

/** `copied` are the user's files, which must be removable from each copy. Returns false if nothing is large. */
export async function splitIntoLayers(template: string, ignored: string[], copied: string[]): Promise<boolean> {
  const { caches, installed } = layersOf(template);
  const folders = ignored
    .filter((path) => path.endsWith("/") && !copied.some((file) => file.startsWith(path)))
    .map((path) => join(template, "files", path.slice(0, -1)))
    // The list comes from a sandbox.
    .filter((folder) => isWithin(folder, join(template, "files")) && isReal(folder));
  const move = async (path: string, layer: string): Promise<void> => {
    const target = join(layer, path.slice(template.length));
    await mkdir(dirname(target), { recursive: true });
    await rename(path, target);
  };
  const home = join(template, "home");
  const large = await largeAmong([...folders, home]);
  if (large.length === 0) return false;
  await mkdir(installed, { recursive: true });
  const isOutermost = (folder: string): boolean => !large.some((other) => other !== folder && isWithin(folder, other));
  for (const folder of large.filter((each) => each !== home && isOutermost(each))) await move(folder, installed);
  await move(home, caches);
  return true;
}

/** Only Linux has layers, so this is GNU's or BusyBox's `du`. */
async function largeAmong(folders: string[]): Promise<string[]> {
  const options = { input: folders.join("\0"), alsoFine: [123] };
  const sizes = (await runProgram("xargs", ["-0", "du", "-skl"], options)).split("\n");
  const large = new Set(
    sizes.flatMap((line) => (Number.parseInt(line, 10) >= SHARED_FROM_KILOBYTES ? line.replace(/^\d+\t/, "") : [])),
  );
  return folders.filter((folder) => large.has(folder));
}
