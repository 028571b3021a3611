// What a host is told of a work item and its repository.

import { z } from "zod";
import { EVIDENCE_PARTS } from "../../core/evidence.ts";
import { FORGE_NAMES } from "../../core/forge.ts";
import type { Repo } from "../../core/repos.ts";
import { branch, commands, commit, footing, id, needs, reproduction, stacking } from "./values.ts";

const forge = z.object({ channel: z.enum(FORGE_NAMES), room: z.string() }).nullable();

export const repo = z.object({
  ...commands.shape,
  ...needs.shape,
  hooks: z.boolean().optional(),
  evidence: z.partialRecord(z.enum(EVIDENCE_PARTS), z.boolean()).optional(),
  name: z.string(),
  path: z.string(),
  url: z.string().nullable(),
  host: z.string().nullable(),
  forge,
  surveyed: z.boolean(),
  isPublic: z.boolean(),
}) satisfies z.ZodType<Repo>;

/** The changes to one other repository that the work follows. Without its `repo`, they cannot be had here. */
export const library = z.object({
  name: z.string(),
  repo: repo.optional(),
  commits: z.record(id("wrk"), commit),
  stacking,
  branch: branch.nullable(),
  isInherited: z.boolean(),
});

/** No brief and no transcript is among it. */
export const work = z.object({
  id: id("wrk"),
  number: z.int(),
  title: z.string(),
  intent: z.enum(["think", "execute"]),
  origin: z.object({ person: z.object({ id: z.string() }) }),
  tainted: z.boolean(),
  isPublic: z.boolean(),
  /** Only its requester reads what goes on in it. */
  isPrivate: z.boolean(),
  go: z.boolean(),
  repo: z.object({ forge }).nullable(),
  start: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("default") }),
    z.object({ kind: z.literal("uncommitted") }),
    z.object({ kind: z.literal("branch"), name: z.string(), isTarget: z.boolean().optional() }),
    z.object({ kind: z.literal("pull"), number: z.int() }),
  ]),
  base: footing.nullable(),
  checkout: z.string().nullable(),
  submission: z.object({ commit }).nullable(),
  delivered: z.object({ branch: z.string(), commit, head: commit }).nullable(),
  pull: z.object({ url: z.string(), branch: z.string(), baseBranch: z.string() }).nullable(),
  round: z.object({ kind: z.enum(["comment", "repair"]) }).nullable(),
  /** Null if its change lands nowhere. */
  target: z.object({ branch: branch.nullable() }).nullable(),
  /** Its Worker is to merge its submission with this commit. */
  mendOnto: footing.optional(),
  /** Whatever its Worker changes is thrown away. */
  isReadOnly: z.boolean().optional(),
  /** Its workspace goes back to this commit when it is next prepared. */
  resetTo: commit.or(z.literal("base")).optional(),
  /** The last commit that an earlier Worker of its has had checked. It is saved with the others. */
  keptCommit: commit.optional(),
  /** It `mustPass` at `done`. `brokenAt` is the newest commit of the default branch on which it is known to fail. */
  reproduction: reproduction.extend({ mustPass: z.boolean(), brokenAt: commit.nullable() }).optional(),
});

export type WorkFacts = z.output<typeof work>;
export type LibraryFacts = z.output<typeof library>;
