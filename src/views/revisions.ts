// A change's revisions, as one reader may see them. Earlier ones are part of what went on inside the work.

import { hash } from "node:crypto";
import { interdiff } from "../changes/review/interdiff.ts";
import type { Comparison } from "../core/api/review-routes.ts";
import type { Reader } from "../core/authority.ts";
import { type Revision, revisionOf } from "../core/changes.ts";
import { Refusal } from "../core/errors.ts";
import type { RevisionId } from "../core/ids.ts";
import { splitPatch } from "../core/patches.ts";
import { labelOf, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { getRevision } from "../store/work.ts";
import { isInsider } from "./detail.ts";

/** By commit, oldest first. */
export async function revisionsFor({ db }: Tx, work: Work, reader: Reader): Promise<Map<string, RevisionId>> {
  const shown = revisionOf(work.change)?.id ?? work.change.delivered?.revision;
  const all = await db
    .selectFrom("revisions")
    .select(["id", "commit"])
    .where("work", "=", work.id)
    .orderBy("seq")
    .execute();
  const visible = all.filter(({ id, commit }) => commit && (id === shown || isInsider(work, reader)));
  return new Map(visible.map(({ id, commit }) => [commit, id]));
}

export async function findRevision(tx: Tx, work: Work, reader: Reader, commit: string): Promise<Revision | undefined> {
  const id = (await revisionsFor(tx, work, reader)).get(commit);
  return id && getRevision(tx, id);
}

export async function requireRevision(tx: Tx, work: Work, reader: Reader, commit: string): Promise<Revision> {
  const revision = await findRevision(tx, work, reader, commit);
  if (!revision) throw new Refusal("not_found", `${labelOf(work)} has no such checked commit. Look at it again.`);
  return revision;
}

/** What a cut has left out cannot be compared, so the whole change is given then. Pure. */
export function comparisonOf({ commit, diff, isCut, files }: Revision, earlier: Revision | undefined): Comparison {
  const patches = splitPatch(diff);
  const shown = new Set(patches.flatMap(({ path, formerPath }) => [path, formerPath]));
  const digests = [...Map.groupBy(patches, ({ path }) => path)].map(([path, own]) => ({
    path,
    // Only the last can have lost its end.
    digest: hash("sha256", JSON.stringify([own, isCut && path === patches.at(-1)?.path && commit])),
  }));
  const all = { diff, isCut, unshown: isCut ? files.filter((path) => !shown.has(path)) : [], digests };
  if (!earlier || isCut || earlier.isCut) return { ...all, whole: [], undone: [] };
  return { ...all, ...interdiff(earlier.diff, diff), since: earlier.commit };
}
