// Who may say `merge` to what. Pure.

import type { Person } from "../core/authority.ts";
import type { Revision } from "../core/changes.ts";
import { Refusal } from "../core/errors.ts";
import type { Work } from "../core/work.ts";
import { labelOf, mayControl } from "../core/work.ts";
import { hasNoCheck, riskOf } from "./risk.ts";

export function objectionToMerge(work: Work, by: Person): Refusal | undefined {
  const { repo, start, change } = work;
  const label = labelOf(work);
  if (!change.target) {
    const reasons = {
      uncommitted: "started from uncommitted changes, so Drover cannot merge it. Merge its branch yourself",
      pull: "adds to a pull request that is not Drover's. Merge that on its forge",
    };
    return new Refusal(
      "conflict",
      `${label} ${start.kind === "uncommitted" || start.kind === "pull" ? reasons[start.kind] : "has no change to merge"}.`,
    );
  }
  if (repo?.forge)
    return mayControl(work, by)
      ? undefined
      : new Refusal("forbidden", `Only its requester or the owner can merge ${label}.`);
  return by.trust === "owner"
    ? undefined
    : new Refusal("forbidden", `${repo?.name} is on no forge, so only the owner can merge ${label}.`);
}

/** Why `all` or a range passes over a change that is ready. It completes "#3 …". */
export function objectionToAll(work: Work, revision: Revision): string | undefined {
  if (hasNoCheck(revision)) return "is in a repository with no check";
  return riskOf(revision, work.tainted).level === "sensitive" ? "is sensitive" : undefined;
}
