// The one writer of changes and their revisions. A status changes only by an event, and each other field by a function
// of its own. Each function also brings the `work` that it is given up to date.

import { isDeepStrictEqual } from "node:util";
import { sql } from "kysely";
import { markChanged } from "../context/indexing.ts";
import type { Change, ChangeLife, Revision, Submission, WorkPull } from "../core/changes.ts";
import { revisionOf } from "../core/changes.ts";
import type { Finding } from "../core/evidence.ts";
import { newId } from "../core/ids.ts";
import type { Merging } from "../core/landing.ts";
import { slot } from "../core/slots.ts";
import type { Footing } from "../core/stacks.ts";
import type { Work, WorkRow } from "../core/work.ts";
import { canDeliver, isOpen } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { kindOf } from "../work/kinds.ts";
import { unreadFrom } from "../work/unread.ts";
import { setBase } from "../work/writer.ts";
import { isDueForMend, mayMendUnasked, worksAhead } from "./ahead.ts";
import { whatStackAllows } from "./stacks.ts";
import type { ChangeEffect, ChangeEvent, ChangeFacts } from "./transition.ts";
import { transition } from "./transition.ts";

/** Effects lead to further events, so what carries them out is registered, and not imported. */
export const changeEffects = slot<(tx: Tx, work: Work, effect: ChangeEffect) => Promise<void>>();

const SEARCHED: (keyof Change)[] = ["description", "delivered", "pull"];
const LANDING_DEPENDS_ON: (keyof Change)[] = ["status", "approvals", "holds", "fit", "mend", "merging", "landed"];

export async function insertChange({ db }: Tx, work: WorkRow, hasGoInAdvance: boolean): Promise<Change> {
  const change: Change = {
    status: { name: "draft" },
    approvals: hasGoInAdvance ? { task: "in advance" } : {},
    delivered: null,
    holds: null,
    description: null,
    stakes: null,
    checkout: null,
    pull: null,
    troubles: [],
    touched: [],
    target: targetOf(work),
    parents: [],
    libraries: [],
    links: [],
    fit: null,
    mend: null,
    mended: null,
    merging: null,
    landed: null,
  };
  await db
    .insertInto("changes")
    .values({ work: work.id, ...change })
    .execute();
  return change;
}

/** Work on a pull request that it was given has landed once it is pushed there. */
function targetOf({ start, ...work }: WorkRow): Change["target"] {
  if (!canDeliver(work)) return null;
  return start.kind === "default" ? { branch: null } : start.kind === "branch" ? { branch: start.name } : null;
}

export async function addRevision(
  tx: Tx,
  work: Work,
  submission: Submission,
  { gate, resolution }: Pick<Revision, "gate" | "resolution">,
): Promise<Revision> {
  const { commit, files, stat, diff, isCut, checks, findings } = submission;
  const revision = {
    id: newId("rev"),
    work: work.id,
    base: work.base?.commit ?? null,
    commit,
    files,
    stat,
    diff,
    isCut,
    checks,
    findings,
    gate,
    resolution,
  };
  await tx.db.insertInto("revisions").values(revision).execute();
  return revision;
}

/** For what is found after a commit has been checked. Nothing else of a revision ever changes. */
export async function addFindings(tx: Tx, work: Work, commit: string, findings: Finding[]): Promise<void> {
  const unknown = sql`(select coalesce(jsonb_agg(item), '[]') from jsonb_array_elements(${JSON.stringify(findings)}::text::jsonb) item
    where not findings @> jsonb_build_array(item))`;
  await tx.db
    .updateTable("revisions")
    .set({ findings: sql`findings || ${unknown}` })
    .where("work", "=", work.id)
    .where("commit", "=", commit)
    .execute();
  tx.signal("work");
}

/** Stores the new status and carries out its effects, in one transaction. */
export async function applyToChange(tx: Tx, work: Work, event: ChangeEvent): Promise<void> {
  // The caller's copy may be older than something else that this transaction has done.
  Object.assign(work, await getWork(tx, work.id));
  const { status, approvals, delivered, holds } = work.change;
  const before: ChangeLife = { status, approvals, delivered, holds };
  const { state, effects } = transition(before, event, await factsFor(tx, work, event));
  const changed = Object.entries(state).filter(
    ([field, value]) => !isDeepStrictEqual(value, before[field as keyof ChangeLife]),
  );
  if (changed.length > 0) await updateChange(tx, work, Object.fromEntries(changed));
  for (const effect of effects) for (const carryOut of changeEffects.in(tx)) await carryOut(tx, work, effect);
}

export async function dropApprovals(tx: Tx, work: Work): Promise<void> {
  for (const scope of ["task", "commit", "gate", "merge"] as const)
    await applyToChange(tx, work, { type: "approval-lost", scope });
}

async function factsFor(tx: Tx, work: Work, event: ChangeEvent): Promise<ChangeFacts> {
  const current = event.type === "checked" ? event.revision : revisionOf(work.change);
  const isActive =
    current !== null && isOpen(work) && work.waitingOn !== "pause" && !work.change.mend && event.type !== "outdated";
  const { weighDone, mayDeliver } = kindOf(tx, work);
  const mayProceed = isActive && !(weighDone && work.result === null) && ((await mayDeliver?.(tx, work)) ?? true);
  const judged = tx.db.selectFrom("revisions").select(["commit", "files", "gate", "checks", "findings"]);
  const revision = mayProceed ? await judged.where("id", "=", current.id).executeTakeFirst() : undefined;
  const { parents, libraries } = work.change;
  const isCurrent = revision !== undefined && event.type !== "checked";
  return {
    revision,
    isDueForMend: isCurrent && worksAhead(tx) && isDueForMend(work, Date.now()) && mayMendUnasked(work, revision),
    mayProceed,
    isTainted: work.tainted,
    hasResult: work.result !== null,
    isWaitingForGo: work.waitingOn === "go",
    isWaitingForStack: work.waitingOn === "stack",
    stackAllows: mayProceed && parents.length + libraries.length > 0 ? await whatStackAllows(tx, work) : "delivery",
    unread: mayProceed ? await unreadFrom(tx, work.origin.person) : [],
  };
}

export function describeChange(
  tx: Tx,
  work: Work,
  words: Partial<Pick<Change, "description" | "stakes">>,
): Promise<void> {
  return updateChange(tx, work, words);
}

export function setPull(tx: Tx, work: Work, pull: WorkPull): Promise<void> {
  return updateChange(tx, work, { pull });
}

export function setTroubles(tx: Tx, work: Work, troubles: Change["troubles"]): Promise<void> {
  return updateChange(tx, work, { troubles });
}

export function setCheckout(tx: Tx, work: Work, checkout: string | null): Promise<void> {
  return updateChange(tx, work, { checkout });
}

export function setTouched(tx: Tx, work: Work, touched: string[]): Promise<void> {
  return updateChange(tx, work, { touched });
}

type LandingFields = Pick<
  Change,
  "target" | "parents" | "libraries" | "links" | "fit" | "mend" | "mended" | "merging" | "landed"
>;

/** Its own change now starts there. A host can name no other parents than it was given. */
export async function setFooting(tx: Tx, work: Work, { commit, stack }: Footing): Promise<void> {
  const { parents: before, mend } = work.change;
  if (work.base) await setBase(tx, work, { ...work.base, commit, stack });
  const parents = [...new Set([...before, ...(mend?.parents ?? [])])].filter((id) => stack?.under[id]);
  if (!isDeepStrictEqual(parents, before)) await updateChange(tx, work, { parents });
}

export function setLanding(tx: Tx, work: Work, fields: Partial<LandingFields>): Promise<void> {
  return updateChange(tx, work, fields);
}

export async function updateMerging(tx: Tx, work: Work, fields: Partial<Merging>): Promise<void> {
  const { merging } = work.change;
  if (merging) await updateChange(tx, work, { merging: { ...merging, ...fields } });
}

/** Deletes the revisions that are neither current nor delivered, of one work item or of all that ended by some time. */
export async function dropSuperseded({ db }: Tx, { id }: Pick<Work, "id">): Promise<void> {
  await db
    .deleteFrom("revisions")
    .using("changes")
    .whereRef("changes.work", "=", "revisions.work")
    .where("changes.work", "=", id)
    .where(isSuperseded)
    .execute();
}

/** Of a revision that is joined to its change. */
export const isSuperseded = sql<boolean>`revisions.id is distinct from changes.status -> 'revision' ->> 'id'
  and revisions.id is distinct from changes.delivered ->> 'revision'`;

/** Of work that has ended. It leaves only where the change was delivered. */
export async function eraseChange(tx: Tx, work: Work): Promise<void> {
  await applyToChange(tx, work, { type: "approval-lost", scope: "merge" });
  const { status, delivered } = work.change;
  await updateChange(tx, work, {
    status: status.name === "merged" || status.name === "dropped" ? { ...status, revision: null } : { name: "draft" },
    delivered: delivered && { ...delivered, revision: null },
    description: null,
    stakes: null,
    touched: [],
    mend: null,
    merging: null,
  });
}

async function updateChange(tx: Tx, work: Work, changes: Partial<Change>): Promise<void> {
  await tx.db.updateTable("changes").set(changes).where("work", "=", work.id).execute();
  Object.assign(work, { change: { ...work.change, ...changes } });
  if (SEARCHED.some((field) => field in changes)) await markChanged(tx, [work.id]);
  tx.signal("work");
  if (LANDING_DEPENDS_ON.some((field) => field in changes)) tx.signal("landing");
}
