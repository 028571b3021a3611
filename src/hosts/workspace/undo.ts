// The change that reverts another, made with no model where git can.

import { Refusal } from "../../core/errors.ts";
import type { FindingOf, HostTask } from "../../core/jobs.ts";
import { lines } from "../../core/text.ts";
import { applyDifference } from "../clone/merging.ts";
import type { Run } from "../sandbox/command.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import { submit } from "./submit.ts";

/** Refuses with what its Worker must know, if it conflicts or fails. */
export async function undo(
  run: Run,
  assignment: Assignment,
  { from, to, message }: HostTask & { kind: "undo" },
): Promise<FindingOf<"submit">> {
  const { repo, source, base } = cloneOf(assignment);
  for (const commit of [from, to]) await source.obtain(repo, commit);
  assignment.workspace.remember({ merging: { base, onto: { commit: base } } });
  const conflicts = await applyDifference(run, to, from);
  if (conflicts.length > 0)
    throw new Refusal(
      "conflict",
      lines("Later commits have a conflict with the revert. These files have git's markers:", ...conflicts),
    );
  return submit(run, assignment, { kind: "submit", description: message });
}
