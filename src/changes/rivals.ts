// Other changes to a file that a Worker edits. Its host finds out whether they collide, and is never given their briefs.

import { posix } from "node:path";
import { sql } from "kysely";
import { revisionOf } from "../core/changes.ts";
import { clip, fenced, lines, paragraphs } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { isOpen, labelOf, mayHearOf, OPEN_STATES } from "../core/work.ts";
import type { Collision, Rival } from "../hosts/workspace/collisions.ts";
import { IS_UNMERGED, REQUESTED } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { Stacks } from "../work/stacks.ts";

const MOST_RIVALS = 10;
const MOST_SHOWN = 3;

const ADVICE =
  "Your edit was made. If your task allows it, leave those lines as they were and put yours apart from them, so that both changes can be merged. " +
  "Otherwise go on. Do not copy the other change or do its task.";

/** `typed` is the path as the model wrote it. */
export async function rivalsOver(tx: Tx, work: Work, typed: string): Promise<Rival[] | undefined> {
  // Only the host knows where the clone begins in an absolute path.
  const parts = posix.normalize(typed).split("/");
  const paths = (/^[/$]/.test(typed) ? parts : [typed]).map((_, index) => parts.slice(index).join("/"));
  const rivals = (await findRivals(tx, work, paths)).flatMap((other) => {
    const commit = (revisionOf(other.change) ?? other.change.delivered)?.commit;
    const isAtWork = isOpen(other) && other.result === null && !other.change.mend;
    return other.base ? { work: other.id, base: other.base.commit, commit, isAtWork } : [];
  });
  return rivals.length > 0 ? rivals : undefined;
}

/** A rival may have ended or become tainted since the job began, so each is looked up again. */
export async function describeCollisions(tx: Tx, work: Work, path: string, found: Collision[]): Promise<string> {
  const rivals = found.length > 0 ? await findRivals(tx, work, [path]) : [];
  const told = found.flatMap(({ work: id, excerpt }, index) => {
    const other = rivals.find((each) => each.id === id);
    if (!other) return [];
    const heading = `Your edit of ${path} collides with ${labelOf(other)}, which is not merged yet.`;
    if (index >= MOST_SHOWN) return heading;
    return lines(heading, fenced(excerpt), "Its brief, for your information:", fenced(clip(other.brief, 1500)));
  });
  return paragraphs(...told, told.length > 0 && ADVICE);
}

async function findRivals(tx: Tx, work: Work, paths: string[]): Promise<Work[]> {
  const { target, mend } = work.change;
  if (!target || mend) return [];
  const hasTouched = sql<boolean>`(select status ->> 'name' not in ('merged', 'dropped')
    and jsonb_exists_any(touched, array[${sql.join(paths)}]::text[]) from changes where changes.work = work.id)`;
  const others = await selectWork(tx)
    .where(({ or, eb }) => or([eb("state", "in", OPEN_STATES), IS_UNMERGED]))
    .where("id", "<>", work.id)
    .where("host", "=", work.host)
    .where(REQUESTED)
    .where(sql`repo ->> 'path'`, "=", work.repo?.path)
    .where(hasTouched)
    .orderBy("seq")
    .execute();
  const rivals = others.filter((other) => other.change.target?.branch === target.branch && mayHearOf(work, other));
  const stacks = await Stacks.under(tx, rivals.length > 0 ? [work, ...rivals] : []);
  const standsOn = (top: Work, other: Work): boolean => stacks.below([top]).includes(other);
  return rivals.filter((other) => !standsOn(work, other) && !standsOn(other, work)).slice(0, MOST_RIVALS);
}
