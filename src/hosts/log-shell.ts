// The Watchdog's shell: a sandbox with a copy of the log, no network, and nothing that outlives one command.

import { copyFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { runCommand } from "./sandbox/command.ts";
import type { SiteParts } from "./sandbox/site.ts";
import { Site } from "./sandbox/site.ts";
import { removeTrees } from "./system/folders.ts";
import { orNothing } from "./system/program.ts";

const TIMEOUT_SECONDS = 60;

export async function runOnLog(
  folder: string,
  log: string,
  parts: Pick<SiteParts, "runtime" | "registries" | "hidden">,
  command: string,
): Promise<string> {
  const site = new Site(folder, {
    ...parts,
    objects: [],
    needs: { env: {}, services: {} },
    hosts: [],
    onBlocked: () => {},
  });
  try {
    await site.furnish();
    for (const file of [log, `${log}.old`]) await orNothing(copyFile(file, join(site.files, basename(file))));
    return (await runCommand(await site.enter(new AbortController().signal), command, TIMEOUT_SECONDS)).text;
  } finally {
    await site.close();
    await removeTrees(folder);
  }
}
