// One run of a check.
import { clipMiddle, lines } from "../../core/text.ts";
import { type Reported, runWithReport } from "../reports/run.ts";
import type { Run } from "../sandbox/command.ts";
import type { SiteParts } from "../sandbox/site.ts";

const KEPT_OF_A_PASS = 20_000;

export interface Trial extends Reported {
  /** The hosts that it was refused. */
  blocked: string[];
}

export type Conditions = Omit<SiteParts, "onBlocked">;

/** `subject` is the id of a commit or a tree. Runs are comparable only under the same services and hosts. */
export function trialKey(subject: string, command: string, { needs, hosts }: Conditions): string {
  return JSON.stringify([subject, command, needs, hosts]);
}

export interface TrialParts {
  /** What kept the repository's services from starting. */
  trouble: string | undefined;
  /** Filled by its sandbox. */
  blocked: Set<string>;
  /** The test runner is not asked for a report. */
  isPlain?: boolean;
}

export async function tryCheck(run: Run, command: string, { trouble, blocked, isPlain }: TrialParts): Promise<Trial> {
  const result = await runWithReport(run, command, { isPlain });
  run.signal.throwIfAborted();
  const text = result.ok ? clipMiddle(result.text, KEPT_OF_A_PASS) : lines(trouble, result.text);
  return { ...result, text, blocked: [...blocked] };
}
