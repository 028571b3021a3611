// One run of a check in a copy of a template.
import { clipMiddle, lines } from "../../core/text.ts";
import { type CommandResult, type Run, runCheckCommand } from "../sandbox/command.ts";
import { Site, type SiteParts } from "../sandbox/site.ts";
import { removeTrees } from "../system/folders.ts";

/** A template keeps its trials, and only a failing one is compared. */
const KEPT_OF_A_PASS = 20_000;

export interface Trial extends CommandResult {
  /** The hosts that it was refused. */
  blocked: string[];
}

type Conditions = Omit<SiteParts, "onBlocked">;

/** Runs are comparable only under the same services and hosts. */
export function trialKey(check: string, { needs, hosts }: Conditions): string {
  return JSON.stringify([check, needs.services, hosts]);
}

export async function tryCheck(
  folder: string,
  conditions: Conditions,
  check: string,
  signal: AbortSignal,
  { before, afterwards }: Partial<Record<"before" | "afterwards", (run: Run) => Promise<void>>> = {},
): Promise<Trial> {
  const blocked = new Set<string>();
  const site = new Site(folder, { ...conditions, onBlocked: (host) => blocked.add(host) });
  await site.furnish();
  try {
    const run = await site.enter(signal);
    await before?.(run);
    const trouble = await site.serve(run);
    const { ok, text, isCutShort } = await runCheckCommand(run, check);
    signal.throwIfAborted();
    await afterwards?.(run);
    return {
      ok,
      text: ok ? clipMiddle(text, KEPT_OF_A_PASS) : lines(trouble, text),
      isCutShort,
      blocked: [...blocked],
    };
  } finally {
    await site.close();
    await removeTrees(site.temporary);
  }
}
