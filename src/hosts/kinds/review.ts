// The jobs that serve a Reviewer. None leaves a trace in the Worker's workspace, or waits for the check.

import { z } from "zod";
import { digestOf } from "../../core/digest.ts";
import { found } from "../../core/job-kinds.ts";
import { foundationOf } from "../../core/stacks.ts";
import { clip, clipMiddle, oneLine } from "../../core/text.ts";
import { inFreshCheckout } from "../checks/fresh-checkout.ts";
import { describeChange } from "../git/results.ts";
import { guidesForReview } from "../review/guides.ts";
import { type CommandResult, runCommand } from "../sandbox/command.ts";
import { commit, text, texts } from "../shapes/values.ts";
import { type Assignment, cloneOf, withBench } from "../workspace/assignment.ts";
import { commitChange } from "../workspace/change.ts";
import type { Change } from "../workspace/contents.ts";
import { alone, hostJob } from "./host-job.ts";

const TIMEOUT_SECONDS = 300;
const DIFF_CHARACTERS = 150_000;
const OUTPUT_CHARACTERS = 3000;

/** Without a `commit`, it presents the one that is about to be checked, or is being checked. */
export const presenting = hostJob({
  name: "present",
  input: { commit: commit.optional() },
  findings: { presented: { base: commit, commit, digest: text, stat: text, diff: text, guides: text } },
  isRepeatable: true,
  needsSave: true,
  describe: () => "present the change for review",
}).does(async (task, assignment) => {
  const change = await changeToPresent(assignment, task.commit);
  const { base, commit, stat, diff, footing, files } = change;
  const guides = await guidesForReview(assignment.workspace.results, foundationOf(footing), files);
  const shown = { stat, diff: clip(diff, DIFF_CHARACTERS), guides };
  return found({ kind: "presented", base, commit, digest: digestOf(change), ...shown });
});

export const probing = hostJob({
  name: "probe",
  input: { commit, command: text },
  findings: {},
  isRepeatable: true,
  runsRepoCommands: true,
  describe: ({ command }) => `review: ${clip(oneLine(command), 80)}`,
}).does(async (task, assignment) => {
  const { ok, text } = await runOn(assignment, task.commit, task.command);
  return { ok, text };
});

/** A command that did not run to its end has neither failed nor passed. */
export const confirming = hostJob({
  name: "confirm",
  input: { commit, commands: texts },
  findings: { confirmed: { failures: z.array(z.object({ command: text, output: text })), passed: texts } },
  isRepeatable: true,
  runsRepoCommands: true,
  describe: () => "run the review's commands",
}).does(async (task, assignment) => {
  const [failures, passed]: [{ command: string; output: string }[], string[]] = [[], []];
  for (const command of task.commands) {
    const { ok, text, isKilled, isMissing } = await runOn(assignment, task.commit, command);
    if (ok) passed.push(command);
    else if (!isKilled && !isMissing) failures.push({ command, output: clipMiddle(text, OUTPUT_CHARACTERS) });
  }
  return found({ kind: "confirmed", failures, passed });
});

async function changeToPresent(assignment: Assignment, commit: string | undefined): Promise<Change> {
  const { workspace, enter } = assignment;
  const { base, footing } = cloneOf(assignment);
  if (commit) return { ...(await describeChange(workspace.results, base, commit)), base, footing };
  return workspace.holder?.change ?? alone(assignment, async () => commitChange(await enter(), assignment, undefined));
}

/** Nobody is asked for a host that a Reviewer's command cannot reach. */
function runOn(assignment: Assignment, commit: string, command: string): Promise<CommandResult> {
  return withBench({ ...assignment, onBlocked: () => {} }, (bench) =>
    inFreshCheckout(bench, commit, ({ run }) => runCommand(run, command, TIMEOUT_SECONDS)),
  );
}
