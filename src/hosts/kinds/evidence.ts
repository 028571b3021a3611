// The jobs that gather evidence after a commit has been offered.

import { z } from "zod";
import { finding } from "../../core/evidence.ts";
import { found } from "../../core/job-kinds.ts";
import { tryLines } from "../evidence/untested.ts";
import { commit, texts } from "../shapes/values.ts";
import { withBench } from "../workspace/assignment.ts";
import { hostJob } from "./host-job.ts";

/** It needs only the work's commits, so it leaves the workspace to other jobs. */
export const tryingLines = hostJob({
  name: "try-lines",
  input: { commit, isProven: z.boolean(), generated: texts },
  unlogged: ["generated"],
  findings: {
    "tried-lines": { findings: z.array(finding.pick({ kind: true, text: true, path: true, excerpt: true })) },
  },
  isRepeatable: true,
  runsRepoCommands: true,
  needsSave: true,
  outlivesWork: true,
  describe: () => "look for lines that no test notices",
}).does(async (task, assignment) =>
  found({ kind: "tried-lines", findings: await withBench(assignment, (bench) => tryLines(bench, task)) }),
);
