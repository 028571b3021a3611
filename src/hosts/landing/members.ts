// The changes that a job on a target is about.

import { z } from "zod";
import { branch, commit, id, text } from "../shapes/values.ts";

export const member = z.object({
  work: id("wrk"),
  base: commit,
  commit,
  /** Its branch, if that has this commit, perhaps signed, as `head`. */
  delivered: z.object({ branch, head: commit, base: commit.optional() }).optional(),
  /** Those of the other members that it stands on. They come before it. */
  parents: z.array(id("wrk")),
  /** Code may resolve its conflicts on the way, and make no new revision of that. */
  mayResolve: z.boolean(),
  /** Its person has approved it although its check is red on the base commit too, and may hide a new failure. */
  acceptsDoubt: z.boolean().optional(),
  /** The tip that it was last tried on. */
  triedOn: commit.optional(),
  /** For a commit that stands for several. */
  title: text.optional(),
  requester: text.optional(),
});

export type Member = z.output<typeof member>;
