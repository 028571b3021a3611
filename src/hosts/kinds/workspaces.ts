// The jobs that choose a work item's base commit, and make and remove its workspace.

import { z } from "zod";
import { found, said } from "../../core/job-kinds.ts";
import { blobsAt, outlineAt } from "../git/outline.ts";
import { base, blobs, clash, commands, needs, stacking, text, texts } from "../shapes/values.ts";
import { cloneOf } from "../workspace/assignment.ts";
import { makeFooting } from "../workspace/footing.ts";
import { prepare } from "../workspace/prepare.ts";
import { discard, reclaim } from "../workspace/reclaim.ts";
import { alone, hostJob } from "./host-job.ts";

const outline = z.object({
  folders: z.array(z.object({ name: text, files: z.int() })),
  records: z.array(z.object({ path: text, title: text, status: text.nullable(), gist: text, blob: text })),
  blobs,
});

/** Chooses the base commit. The outline has the hashes of the `cited` files. */
export const pinning = hostJob({
  name: "pin",
  input: { cited: texts, stacking: stacking.optional() },
  unlogged: ["cited"],
  findings: { pinned: { base, outline }, clash },
  isRepeatable: true,
  waitsForRoom: true,
  describe: () => "pin",
}).does(async ({ cited, stacking }, assignment) => {
  const { work, workspace, project } = assignment;
  if (!project) throw new Error(`${work.id} has no repository`);
  const made = stacking && (await alone(assignment, () => makeFooting(assignment, project, stacking)));
  if (made && "kind" in made) return found(made);
  const base = made
    ? { ...made, description: `on ${work.target?.branch ?? "the default branch"}` }
    : await project.source.pin(project.repo, work.start);
  const history = base.stack ? workspace.results : project.source.folder;
  return found({ kind: "pinned", base, outline: await outlineAt(history, base.commit, cited) });
});

/** Gives the hashes of those files that exist at the base commit. */
export const hashing = hostJob({
  name: "hash-files",
  input: { paths: texts, note: z.unknown().optional() },
  unsent: ["note"],
  unlogged: ["paths"],
  findings: { hashed: { blobs } },
  isRepeatable: true,
  describe: () => "hash-files",
}).does(async ({ paths }, assignment) => {
  const { source, base, footing } = cloneOf(assignment);
  const history = footing.stack ? assignment.workspace.results : source.folder;
  return found({ kind: "hashed", blobs: await blobsAt(history, base, paths) });
});

export const preparing = hostJob({
  name: "prepare",
  input: {},
  findings: {
    /** `notes` is what an agent should know before its first step, and `news` what has changed since it last ran. */
    prepared: { notes: text, news: text.optional(), commands: commands.optional(), setupFailure: text.optional() },
    /** The command `failed` cannot work in the sandbox as it is. */
    lacking: { needs, failed: text, commands },
  },
  isRepeatable: true,
  runsRepoCommands: true,
  needsSave: true,
  waitsForRoom: true,
  describe: () => "prepare",
}).does(async (_, assignment) => found(await alone(assignment, () => prepare(assignment))));

export const reclaiming = hostJob({
  name: "reclaim",
  input: {},
  findings: {},
  isRepeatable: true,
  needsSave: true,
  describe: () => "reclaim",
}).does(async (_, assignment) => {
  await alone(assignment, () => reclaim(assignment));
  return said("");
});

export const discarding = hostJob({
  name: "discard",
  input: { keepsCommits: z.boolean() },
  findings: {},
  isRepeatable: true,
  describe: () => "discard",
}).does(async ({ keepsCommits }, assignment) => {
  await alone(assignment, () => discard(assignment, keepsCommits));
  return said("");
});
