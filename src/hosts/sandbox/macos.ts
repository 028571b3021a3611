// What a sandbox needs on macOS beyond what the sandbox library gives it.
import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { removeTrees } from "../system/folders.ts";
import { orNothing, runProgram } from "../system/program.ts";
import { realPaths } from "./view.ts";

/** The library has no setting for these. They have no quotes, since they go into a command that is already quoted. */
const RULES = [
  // PostgreSQL's shared memory.
  "(allow ipc-sysv-shm ipc-sysv-sem)",
  // Without it, `nice` prints an error and changes nothing.
  "(allow system-sched (target self))",
];
const LIBRARY_RULE = "(allow ipc-posix-shm)";

export interface MacExtras {
  writable: string[];
  variables: Record<string, string>;
  remove(): Promise<void>;
}

export function withMacRules(wrappedCommand: string): string {
  return wrappedCommand.replace(LIBRARY_RULE, [LIBRARY_RULE, ...RULES].join(" "));
}

/**
 * Apple's programs, such as mktemp and clang, ignore TMPDIR and ask the system for the user's temporary and cache folders.
 * Programs outside trust what lies there, so each sandbox gets a subfolder, which the system names in their place.
 */
export async function makeMacExtras(): Promise<MacExtras> {
  const answers = await Promise.all(
    ["DARWIN_USER_TEMP_DIR", "DARWIN_USER_CACHE_DIR"].map((name) => orNothing(runProgram("getconf", [name]))),
  );
  const suffix = `drover-${randomBytes(8).toString("hex")}`;
  const folders = realPaths(answers.flatMap((answer) => answer ?? [])).map((parent) => join(parent, suffix));
  for (const folder of folders) mkdirSync(folder, { mode: 0o700 });
  return {
    // Scripts write to /dev/fd for `>(…)`. There, that only copies a descriptor which the process already has.
    writable: [...folders, "/dev/fd"],
    variables: { DIRHELPER_USER_DIR_SUFFIX: suffix },
    remove: async () => void (await orNothing(removeTrees(...folders))),
  };
}
