// Finds the files that tool-settings.ts knows, wherever the user keeps them.
import { glob, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { orNothing } from "../system/program.ts";
import { SETTINGS_FILES } from "./tool-settings.ts";

/** Variables that move a folder of the home elsewhere. */
const MOVED_BY: Record<string, string> = {
  ".gradle": "GRADLE_USER_HOME",
  ".config": "XDG_CONFIG_HOME",
  ".bundle": "BUNDLE_USER_HOME",
};

/** Each by its path in a sandbox's home, as `adapt` rewrites it. */
export async function readUserSettings(
  adapt: (pattern: string, text: string) => string | undefined,
): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  for (const pattern of SETTINGS_FILES) {
    const [, folder = "", rest = pattern] = /^([^/]+)\/(.*)/.exec(pattern) ?? [];
    const cwd = process.env[MOVED_BY[folder] ?? ""] || join(homedir(), folder);
    for await (const name of glob(rest, { cwd })) {
      const text = await orNothing(readFile(join(cwd, name), "utf8"));
      const adapted = text && adapt(pattern, text);
      if (adapted) files[join(folder, name)] = adapted;
    }
  }
  return files;
}
