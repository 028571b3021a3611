import type { Fit } from "../../core/landing.ts";
import { Merger } from "../merging/merger.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import type { Change } from "./contents.ts";

/** A trial merge with the target as it is now, so that a conflict is known before the result is offered. */
export async function tryOnTarget(assignment: Assignment, { base, commit, footing }: Change): Promise<Fit | undefined> {
  const { work, workspace } = assignment;
  const { repo, source } = cloneOf(assignment);
  if (!work.target || footing.stack || commit === base) return undefined;
  const { tip } = await source.tipOf(repo, work.target.branch);
  if (tip === base) return { commit, tip, verdict: "clean", files: [] };
  const merger = await Merger.open(workspace.results, source, tip);
  const { conflicts } = await merger.merge({ base, commit, onto: tip }, !work.repo?.forge);
  return { commit, tip, verdict: conflicts.length > 0 ? "conflicts" : "clean", files: conflicts };
}
