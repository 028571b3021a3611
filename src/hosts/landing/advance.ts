import type { FindingOf, HostTask } from "../../core/jobs.ts";
import { commitAt, isAncestor } from "../git/git.ts";
import { advanceTo, placeOf, type Tip } from "../git/target.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, cloneOf } from "../workspace/assignment.ts";

/** Moves the target from the tip that was checked against, or not at all. Doing it twice is the same as doing it once. */
export async function advance(
  assignment: Assignment,
  { branch, from, to }: HostTask & { kind: "advance" },
): Promise<FindingOf<"advance">> {
  const { repo, source } = cloneOf(assignment);
  const outcomeAt = async (tip: Tip): Promise<FindingOf<"advance"> | undefined> => {
    if (await orNothing(isAncestor(source.folder, to, tip.tip))) return advanced(tip, placeOf(tip));
    return tip.tip === from ? undefined : { kind: "target-moved" };
  };
  const tip = await source.tipOf(repo, branch);
  const known = await outcomeAt(tip);
  if (known) return known;
  // It was put together on a node that is lost.
  if (!(await commitAt(repo.path, to))) return { kind: "target-moved" };
  try {
    return advanced(tip, await advanceTo(repo.path, tip, to));
  } catch (error) {
    // A push may have lost a race, or have gone through and lost its answer.
    const outcome = await outcomeAt(await source.tipOf(repo, branch));
    if (!outcome) throw error;
    return outcome;
  }
}

function advanced({ remote, branch }: Tip, place: string): FindingOf<"advance"> {
  return { kind: "advanced", place, isBeside: !remote && place !== branch };
}
