// The changes to other repositories that a job is given, to link them.

import { sql } from "kysely";
import { mayRead } from "../core/authority.ts";
import { revisionOf } from "../core/changes.ts";
import type { WorkId } from "../core/ids.ts";
import type { Repo } from "../core/repos.ts";
import { readerOf, type Work } from "../core/work.ts";
import type { LibraryRequest } from "../hosts/workspace/assignment.ts";
import { isAmong } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { Stacks, stackingOn } from "../work/stacks.ts";
import { taint } from "../work/writer.ts";
import { savesUnder } from "./saves.ts";

/** One that has been merged is taken from its target, since it may not be released yet. */
export async function librariesFor(
  tx: Tx,
  work: Work,
  repos: Map<string, Repo>,
): Promise<LibraryRequest[] | undefined> {
  if (work.change.mend?.isUnlinked) return undefined;
  const { all, inherited } = await librariesUnder(tx, work);
  const requests: LibraryRequest[] = [];
  for (const [path, changes] of Map.groupBy(all, ({ repo }) => repo?.path ?? "")) {
    const commits: Record<WorkId, string> = {};
    for (const each of changes) {
      const commit = revisionOf(each.change)?.commit ?? (await lastChecked(tx, each));
      if (commit) commits[each.id] = commit;
    }
    const repo = repos.get(path);
    const mayBeHad =
      (repo?.host ?? work.host) === work.host &&
      changes.every(({ id, audience, origin }) => commits[id] && mayRead(readerOf(work), audience, origin));
    const stacking = await stackingOn(tx, mayBeHad ? changes.map(({ id }) => id) : [], commits);
    requests.push({
      name: changes[0]?.repo?.name ?? "",
      repo: mayBeHad ? repo : undefined,
      commits,
      stacking,
      branch: changes[0]?.change.target?.branch ?? null,
      isInherited: changes.some((each) => inherited.includes(each)),
      saves: stacking.parts.length > 0 ? await savesUnder(tx, work, stacking) : undefined,
    });
  }
  return requests.length > 0 ? requests : undefined;
}

/** A library may have become tainted since these started. */
export async function passOnTaint(tx: Tx, ids: WorkId[]): Promise<void> {
  if (ids.length === 0) return;
  const followers = await selectWork(tx)
    .where(isAmong("work.id", ids))
    .where("tainted", "=", false)
    .where(sql<boolean>`work.id in (select work from changes where parents <> '[]' or libraries <> '[]')`)
    .execute();
  for (const work of followers)
    if ((await librariesUnder(tx, work)).all.some(({ tainted }) => tainted)) await taint(tx, work);
}

async function librariesUnder(tx: Tx, work: Work): Promise<{ all: Work[]; inherited: Work[] }> {
  const { parents, libraries, mend } = work.change;
  const stacks = await Stacks.under(tx, [work], mend?.parents);
  const inherited = stacks
    .get(mend?.parents ?? parents)
    .flatMap((parent) => (parent.change.status.name === "merged" ? [] : stacks.librariesOf(parent)));
  return { all: stacks.get([...libraries, ...inherited.map(({ id }) => id)]), inherited };
}

/** For one that is being corrected. */
async function lastChecked({ db }: Tx, { id }: Work): Promise<string | undefined> {
  const revisions = db.selectFrom("revisions").select("commit").where("work", "=", id);
  return (await revisions.orderBy("seq", "desc").executeTakeFirst())?.commit;
}
