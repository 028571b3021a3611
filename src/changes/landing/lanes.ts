// The unmerged changes, by the target that they land on.

import { sql } from "kysely";
import { revisionOf } from "../../core/changes.ts";
import { HOUR_MS } from "../../core/durations.ts";
import type { HostRow } from "../../core/hosts.ts";
import type { Job } from "../../core/jobs.ts";
import type { Work } from "../../core/work.ts";
import type { Member } from "../../hosts/landing/members.ts";
import { IS_UNMERGED } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { selectWork } from "../../store/work.ts";
import { isWatched } from "./routine-landings.ts";

/** So long after a landing, a target that turns red is searched for the change that did it. */
const WATCHED_FOR_MS = 6 * HOUR_MS;
const ON_TARGETS = ["look", "try-together", "assemble", "advance", "blame"];

export interface Lane {
  key: string;
  branch: string | null;
  /** The oldest first. */
  unmerged: Work[];
  /** Those that Drover has landed lately, in that order. */
  landed: Work[];
  /** The last that a rule has landed. While there is one, the target is looked at for reverts. */
  lastByRule?: Work;
  /** The open jobs on this target. */
  jobs: Job[];
  hosts: Map<string, HostRow["state"]>;
}

export async function listLanes(tx: Tx): Promise<Lane[]> {
  const hasLanded = sql<boolean>`work.id in (select work from changes
    where landed is not null and (landed ->> 'at')::bigint > ${Date.now() - WATCHED_FOR_MS} and landed ->> 'commit' is not null)`;
  const unmerged = await selectWork(tx).where(IS_UNMERGED).where("standing", "<>", "hidden").orderBy("seq").execute();
  const landed = await selectWork(tx).where(hasLanded).orderBy("seq").execute();
  const isLastByRule = sql<boolean>`work.id in (select distinct on (repo ->> 'path', target ->> 'branch') changes.work
    from changes join work on work.id = changes.work where ${isWatched()} and landed -> 'routine' -> 'by' -> 'rule' is not null
    order by repo ->> 'path', target ->> 'branch', (landed ->> 'at')::bigint desc)`;
  const byRule = await selectWork(tx).where(isLastByRule).execute();
  if (unmerged.length + landed.length + byRule.length === 0) return [];
  const jobs = await tx.db
    .selectFrom("jobs")
    .innerJoin("work", "work.id", "jobs.work")
    .selectAll("jobs")
    .select(sql<string>`work.repo ->> 'path'`.as("path"))
    .where("jobs.state", "<>", "ended")
    .where(sql`task ->> 'kind'`, "in", ON_TARGETS)
    .execute();
  const hosts = new Map(
    (await tx.db.selectFrom("hosts").select(["name", "state"]).execute()).map(({ name, state }) => [name, state]),
  );
  const byTarget = Map.groupBy([...unmerged, ...landed, ...byRule], ({ repo, change }) =>
    JSON.stringify([repo?.path, change.target?.branch]),
  );
  return [...byTarget].map(([key, items]) => {
    const { repo, change } = items[0] as Work;
    const branch = change.target?.branch ?? null;
    // A job on the default branch may have named that by now.
    const isHere = ({ task, path }: (typeof jobs)[number]): boolean =>
      path === repo?.path && "branch" in task && (task.branch === branch || task.branch === null || branch === null);
    const inOrder = landed
      .filter((work) => items.includes(work))
      .sort((a, b) => (a.change.landed?.at ?? 0) - (b.change.landed?.at ?? 0));
    return {
      key,
      branch,
      unmerged: unmerged.filter((work) => items.includes(work)),
      landed: inOrder,
      lastByRule: byRule.find((work) => items.includes(work)),
      jobs: jobs.filter(isHere),
      hosts,
    };
  });
}

export function hasJob({ jobs }: Lane, ...kinds: Job["task"]["kind"][]): boolean {
  return jobs.some(({ task }) => kinds.includes(task.kind));
}

/** Those that it stands on, and that are still to land. */
export function parentsIn({ unmerged }: Lane, { change }: Work): Work[] {
  return change.parents.length > 0 ? unmerged.filter(({ id }) => change.parents.includes(id)) : [];
}

/** In their order, but each after its parents. One whose parent is not among them is left out. */
export function parentsFirst(lane: Lane, items: Work[]): Work[] {
  const [given, placed] = [new Set(items), new Set<Work>()];
  const place = (work: Work): boolean => {
    if (!placed.has(work) && given.delete(work) && parentsIn(lane, work).every(place)) placed.add(work);
    return placed.has(work);
  };
  items.forEach(place);
  return [...placed];
}

export function memberOf(lane: Lane, work: Work): Member {
  const { id, base, change, repo } = work;
  const { delivered } = change;
  const commit = revisionOf(change)?.commit ?? "";
  return {
    work: id,
    base: base?.commit ?? "",
    commit,
    delivered:
      delivered?.commit === commit
        ? { branch: delivered.branch, head: delivered.head, base: delivered.base }
        : undefined,
    parents: parentsIn(lane, work).map((parent) => parent.id),
    // A forge merges the branch as it is.
    mayResolve: !repo?.forge,
  };
}
