// A Worker on a guess. It has nothing that reaches outside, and proves a bug before it fixes it.

import { z } from "zod";
import { endJob } from "../../agent/jobs.ts";
import type { Role } from "../../agent/role.ts";
import type { Tools } from "../../agent/tool.ts";
import { tool } from "../../agent/tool.ts";
import { Refusal } from "../../core/errors.ts";
import { lines } from "../../core/text.ts";
import { runOnHost, workOf } from "../../roles/worker/own-work.ts";
import { reportTool } from "../../roles/worker/report-tool.ts";
import { LONGEST_COMMAND } from "../../roles/worker/workspace-tools.ts";
import { jobHandler } from "../../work/job-handlers.ts";
import { updateGuess } from "./guesses.ts";

const reproduce = tool({
  description:
    "Prove the bug, before you fix it. Code commits the tree and runs the command in a fresh copy, where it must fail. " +
    "At `done` it must pass, with every file that you have added or changed by now left exactly as it is.",
  input: z.object({ command: z.string().trim().min(1).max(LONGEST_COMMAND).describe("Such as one new test") }),
  async run({ command }, step) {
    if (!(await workOf(step)).repo)
      throw new Refusal("invalid", "This task has no repository, and needs no reproduction.");
    return runOnHost(step, { kind: "reproduce", command });
  },
});

export const reproduced = jobHandler("reproduce", {
  when: ({ finding }) => finding?.kind === "reproduced",
  async onResult(tx, work, job, { finding }) {
    if (finding?.kind !== "reproduced") throw new Error(`${job.id} has found no reproduction`);
    const { reproduction } = finding;
    await updateGuess(tx, work, { reproduction });
    const frozen =
      reproduction.files.length > 0 && `These must now stay as they are: ${reproduction.files.join(", ")}.`;
    await endJob(
      tx,
      job,
      { ok: true, text: lines("It fails, as a reproduction must:", reproduction.output, frozen) },
      "wake",
    );
  },
});

/** `worker` is a Worker's role, with no platform's tools. */
export function speculationRole(worker: Role): Role {
  const tools: Tools = {
    ...worker.tools,
    report: reportTool(["check", "files", "options", "replies", "lessons", "stakes"]),
    reproduce,
  };
  return { ...worker, tools };
}
