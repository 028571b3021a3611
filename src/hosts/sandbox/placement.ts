// On Linux, every clone is seen at one path. What setup made then works in any of them, and so do compilers' caches.

import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { quote } from "shell-quote";
import { Refusal } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import { isReal, removeTrees } from "../system/folders.ts";
import { orNothing, runProgram } from "../system/program.ts";

/** The sandbox library puts this after its own mounts. */
const AFTER_MOUNTS = " --dev /dev ";

export interface Placement {
  /** Takes all that the sandbox writes. */
  folder: string;
  seenAt: string;
  /** Folders of a template's, which show through where `folder` has nothing. */
  layers: string[];
}

/** Drover's own files about a site. They lie beside it, out of its sandbox's reach. */
export function recordsOf(folder: string): string {
  return `${folder}.records`;
}

/** With no list of layers, it is seen where it lies. */
export function place(folder: string, layers: string[] | undefined): void {
  if (!layers) return void rmSync(fileOf(folder), { force: true });
  mkdirSync(recordsOf(folder), { recursive: true });
  writeFileSync(fileOf(folder), JSON.stringify(layers.map((layer) => relative(dirname(folder), layer))));
}

/** Nothing for a site that is seen where it lies. */
export function placementOf(folder: string): Placement | undefined {
  if (!existsSync(fileOf(folder))) return undefined;
  const layers: string[] = JSON.parse(readFileSync(fileOf(folder), "utf8"));
  return {
    folder,
    seenAt: join(dirname(folder), "here"),
    layers: layers.map((layer) => resolve(dirname(folder), layer)).filter((layer) => existsSync(layer)),
  };
}

/** `frozen` are paths in the folder. The library has no setting for any of this, so it goes into its finished command. */
export function withPlacement(wrappedCommand: string, { folder, seenAt, layers }: Placement, frozen: string[]): string {
  const seen = (path: string): string => join(seenAt, relative(folder, path));
  const holders = [...new Set(frozen.map((path) => dirname(path)))];
  // A link that an earlier sandbox has left would have any file of the machine's mounted in its place.
  const moved = frozen.find((path) => !isReal(path));
  if (moved) throw new Refusal("conflict", `${moved} has been moved or replaced, so the workspace cannot be used.`);
  const scratch = join(recordsOf(folder), "overlay");
  if (layers.length > 0) mkdirSync(scratch, { recursive: true });
  const root =
    layers.length > 0
      ? [...layers.flatMap((layer) => ["--overlay-src", layer]), "--overlay", folder, scratch, seenAt]
      : ["--bind", folder, seenAt];
  const mounts = [
    ...root,
    // A folder that is mounted cannot be renamed.
    ...holders.flatMap((path) => ["--bind", path, seen(path)]),
    ...frozen.flatMap((path) => ["--ro-bind", path, seen(path)]),
    ...["--chdir", join(seenAt, "files")],
  ];
  if (!wrappedCommand.includes(AFTER_MOUNTS)) throw new Error("The sandbox library's command has an unknown form");
  return wrappedCommand.replace(AFTER_MOUNTS, () => ` ${quote(mounts)}${AFTER_MOUNTS}`);
}

/** That takes bubblewrap 0.11, Linux 5.11, and a file system under `parent` that is no overlay itself. */
export async function canLayer(parent: string): Promise<boolean> {
  const trial = join(parent, newId("ovl"));
  const [layer, upper, scratch] = [join(trial, "layer"), join(trial, "upper"), join(trial, "scratch")];
  for (const folder of [join(layer, "folder"), upper, scratch]) mkdirSync(folder, { recursive: true });
  const overlay = ["--overlay-src", layer, "--overlay", upper, scratch, upper];
  // Some file systems can be mounted, but cannot note that a folder has been replaced.
  const replace = ["sh", "-c", 'rmdir "$0" && mkdir "$0"', join(upper, "folder")];
  const answer = await orNothing(
    runProgram("bwrap", ["--unshare-user", "--ro-bind", "/", "/", ...overlay, ...replace]),
  );
  await removeTrees(trial);
  return answer !== undefined;
}

function fileOf(folder: string): string {
  return join(recordsOf(folder), "layers.json");
}
