// The jobs that let a person see a commit. None waits for the workspace, so none holds up its Worker or its delivery.

import { z } from "zod";
import { found, said } from "../../core/job-kinds.ts";
import { MOST_PICTURES, PICTURE_BYTES, showing, TRY_MINUTES } from "../../core/showing.ts";
import { fileAt } from "../git/results.ts";
import { bytes, commit, text } from "../shapes/values.ts";
import { capture } from "../showing/capture.ts";
import { serve } from "../showing/serve.ts";
import { hostJob } from "./host-job.ts";

const FILE_BYTES = 2_000_000;

const sight = z.object({
  /** In the order of their captions. */
  contents: z.array(bytes.refine(({ length }) => length <= PICTURE_BYTES)).max(MOST_PICTURES),
  /** The first thing that went wrong. */
  problem: text.optional(),
});

export const capturing = hostJob({
  name: "capture",
  input: { base: commit, commit, how: showing },
  findings: { captured: { before: sight, after: sight } },
  isRepeatable: true,
  runsRepoCommands: true,
  needsSave: true,
  outlivesWork: true,
  describe: () => "see it before and after",
}).does(async ({ base, commit, how }, assignment) => {
  const after = await capture(assignment, commit, how);
  const before = after.contents.length > 0 ? await capture(assignment, base, how) : { contents: [] };
  return found({ kind: "captured", before, after });
});

export const serving = hostJob({
  name: "serve",
  input: { commit, command: text, port: z.int() },
  findings: {},
  isRepeatable: false,
  runsRepoCommands: true,
  needsSave: true,
  outlivesWork: true,
  describe: () => "run its server for a try",
}).does(async ({ commit, ...server }, assignment) => {
  await serve(assignment, commit, server);
  return said(`Its ${TRY_MINUTES} minutes are over.`);
});

/** Its text is the file's content, in base64. */
export const quoting = hostJob({
  name: "file-at",
  input: { commit, path: text },
  findings: {},
  isRepeatable: true,
  needsSave: true,
  outlivesWork: true,
  describe: ({ path }) => `show ${path} to a person`,
}).does(async ({ commit, path }, { workspace }) =>
  said((await fileAt(workspace.results, commit, path, FILE_BYTES)).toString("base64")),
);
