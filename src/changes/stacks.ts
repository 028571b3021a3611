// Changes that stand on each other.

import { sql } from "kysely";
import { lines } from "../core/text.ts";
import { numbersOf, OPEN_STATES, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision, getWork, selectWork } from "../store/work.ts";
import { Stacks, type Support } from "../work/stacks.ts";
import { mayMendUnasked } from "./ahead.ts";
import { describeLinks, librariesOf, withRepositories } from "./libraries.ts";
import type { ChangeFacts } from "./transition.ts";

/** Those that it stands on, and that are not merged. */
export async function parentsToLand(tx: Tx, { change }: Work): Promise<Work[]> {
  const parents: Work[] = [];
  for (const id of change.parents) parents.push(await getWork(tx, id));
  return parents.filter((parent) => parent.change.status.name !== "merged");
}

/** Its parents and its libraries, if they are not merged. */
export async function changesToLandFirst(tx: Tx, work: Work): Promise<Work[]> {
  const libraries = await librariesOf(tx, work);
  return [...(await parentsToLand(tx, work)), ...libraries.filter(({ change }) => change.status.name !== "merged")];
}

/** What has been offered stays so while the changes under it are only on the move. */
export async function whatStackAllows(tx: Tx, work: Work): Promise<ChangeFacts["stackAllows"]> {
  const stacks = await Stacks.under(tx, [work]);
  const support = stacks.supportOf(work);
  if (support === "firm") return "delivery";
  if (support === "merged" && !(await isDueForRestack(tx, work, support)))
    return stacks.isOnDelivered(work) ? "delivery" : "offer";
  return support === "undelivered" || (work.waitingOn === "go" && support !== "stranded") ? "offer" : "nothing";
}

/** Of finished work. The queue lays a delivered change on its parents anyway, and checks it there. */
export async function isDueForRestack(tx: Tx, work: Work, support: Support): Promise<boolean> {
  const { approvals, status } = work.change;
  if (support !== "changed" && support !== "merged") return false;
  if (approvals.merge && status.name === "delivered") return false;
  const revision = support === "merged" && (await currentRevision(tx, work));
  return !revision || mayMendUnasked(work, revision);
}

export function describeParents(parents: Work[]): string {
  return parents.length > 0 ? `It builds on ${numbersOf(parents)}. Merging it merges that work first.` : "";
}

export async function describeStack(tx: Tx, work: Work): Promise<string> {
  const stacks = await Stacks.under(tx, [work]);
  const below = stacks.below([work]);
  const others = stacks.before(work).filter((each) => !below.includes(each));
  return lines(
    describeParents(below),
    describeLinks(work, stacks),
    others.length > 0 && `Merging it merges ${withRepositories(others)} first.`,
  );
}

/** The change that was delivered on this branch of the work's repository, if that is one which can land. */
export function changeOnBranch(tx: Tx, { repo }: Work, branch: string): Promise<Work | undefined> {
  return selectWork(tx)
    .where(sql`repo ->> 'path'`, "=", repo?.path)
    .where(
      sql<boolean>`work.id in (select work from changes where delivered ->> 'branch' = ${branch} and target is not null)`,
    )
    .orderBy("seq", "desc")
    .executeTakeFirst();
}

/** Other work starts from its branch, or has a pull request into it. */
export async function isBuiltOn({ db }: Tx, { change: { delivered, pull } }: Work): Promise<boolean> {
  const later = db
    .selectFrom("work")
    .innerJoin("changes", "changes.work", "work.id")
    .select("id")
    .where(
      sql<boolean>`(start ->> 'name' = ${delivered?.branch ?? ""} or pull ->> 'baseBranch' = ${pull?.branch ?? ""})`,
    )
    .where(({ or, eb }) => or([eb("state", "in", OPEN_STATES), sql<boolean>`pull ->> 'state' = 'open'`]));
  return (await later.executeTakeFirst()) !== undefined;
}
