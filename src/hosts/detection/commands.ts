// The setup and the checks that hold for a checkout.

import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Commands, NO_COMMAND } from "../../core/repos.ts";
import { findProgram } from "../sandbox/view.ts";
import { isReal } from "../system/folders.ts";
import { detectCommands } from "./detect.ts";

const MAX_MANIFEST_BYTES = 20_000_000;

/** `consulted` are the paths that were looked at, whether or not they exist. */
export function detectCommandsIn(files: string): { commands: Commands; consulted: string[] } {
  const consulted = new Set<string>();
  const commands = detectCommands({
    read(name) {
      consulted.add(name);
      return readManifest(files, name);
    },
    list(folder) {
      consulted.add(folder);
      const path = join(files, folder);
      return isReal(path) && lstatSync(path).isDirectory() ? readdirSync(path).sort() : [];
    },
    has: (program) => findProgram(program) !== undefined,
  });
  return { commands, consulted: [...consulted] };
}

export function chooseCommands(set: Commands, detected: Commands): Commands {
  const choose = (key: "setup" | "check"): string | undefined =>
    set[key] === NO_COMMAND ? undefined : (set[key] ?? detected[key]);
  const check = choose("check");
  // A check that was saved at first use may hold those of several languages.
  const otherChecks = set.otherChecks ?? detected.otherChecks?.filter((each) => !check?.includes(each));
  return { setup: choose("setup"), check, otherChecks };
}

/** Only a plain file: this runs outside the sandbox, where a link could lead anywhere. */
export function readManifest(folder: string, name: string): string | undefined {
  const path = join(folder, name);
  const info = isReal(path) ? lstatSync(path) : undefined;
  if (!info?.isFile()) return undefined;
  return info.size > MAX_MANIFEST_BYTES ? "" : new TextDecoder().decode(readFileSync(path));
}
