import { type Expression, type RawBuilder, type SqlBool, sql } from "kysely";
import type { DecisionView, Overview, PlanView, WorkView } from "../core/api/shapes.ts";
import type { Reader } from "../core/authority.ts";
import { mayRead, type Person } from "../core/authority.ts";
import { type Change, fitOf, mergeStateOf } from "../core/changes.ts";
import type { WorkId } from "../core/ids.ts";
import type { Decision } from "../core/messages.ts";
import { isOpen, OPEN_STATES, type WorkState } from "../core/work.ts";
import { MERGE } from "../decisions/choices.ts";
import { headlineOf, mayAnswer, openDecisions } from "../decisions/decisions.ts";
import { type Budget, limitOf, spentOn, spentOnEach, today } from "../model/spending.ts";
import { unitOfDaysPause } from "../permissions/caps.ts";
import { IS_UNDEALT_WITH, IS_UNMERGED, isAmong, workVisibleTo } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { withRights, withRightToMerge } from "./rights.ts";

const MAX_OPEN_WORK = 1000;

export interface WorkFilter {
  limit: number;
  states?: readonly WorkState[];
  id?: WorkId;
  endedSince?: Date;
  where?: Expression<SqlBool>;
  /** Leaves out the work that nobody has heard of. */
  isForAttention?: boolean;
}

/** The newest `limit` items that the reader may see, oldest first. */
export async function listWork(
  tx: Tx,
  reader: Reader,
  { limit, states, id, endedSince, where, isForAttention }: WorkFilter,
): Promise<WorkView[]> {
  let query = tx.db
    .selectFrom("work")
    .innerJoin("changes", "changes.work", "work.id")
    .select(["id", "number", "title", "state", "waitingOn", "phase", "standing", "repo", "host", "plan"])
    .select([numbersAmong(sql`work."after"`).as("after"), numbersAmong(sql`changes.parents`).as("standsOn")])
    .select(["status", "approvals", "delivered", "pull", "target", "fit", "mend", "merging", "landed"])
    .where(workVisibleTo(reader));
  if (states) query = query.where("state", "in", states);
  if (endedSince) query = query.where("endedAt", ">=", endedSince);
  if (isForAttention) query = query.where("standing", "<>", "hidden");
  if (where) query = query.where(where);
  if (id) query = query.where("id", "=", id);
  const rows = (await query.orderBy("seq", "desc").limit(limit).execute()).reverse();
  const spent = await spentOnEach(
    tx,
    rows.map((row) => row.id),
  );
  return rows.map(
    ({ id, number, title, state, host, waitingOn, repo, phase, standing, plan, after, standsOn, ...change }) => ({
      ...{ id, number, title, state, host },
      plan: plan ?? undefined,
      after: after ?? undefined,
      standsOn: (change.status.name !== "merged" && standsOn) || undefined,
      speculative: standing !== "requested",
      isPreparing: phase.name === "preparing" || undefined,
      waitingOn: waitingOn ?? undefined,
      repo: repo?.name,
      branch: change.delivered?.branch,
      pullRequest: change.pull?.url,
      isDropped: change.status.name === "dropped" || undefined,
      ...viewOfLanding(change, isOpen({ state })),
      spent: spent.get(id) ?? { usd: 0, tokens: 0 },
    }),
  );
}

/** Of the work items with these ids that are not merged. */
function numbersAmong(ids: RawBuilder<unknown>): RawBuilder<number[] | null> {
  return sql`case when ${ids} <> '[]' then (select json_agg(other.number order by other.number)
    from jsonb_array_elements_text(${ids}) as given (id) join work other on other.id = given.id
    join changes theirs on theirs.work = other.id where theirs.status ->> 'name' <> 'merged') end`;
}

/** Of these, the plans that the reader may see. */
export async function listPlans(tx: Tx, reader: Reader, ids: WorkId[]): Promise<PlanView[]> {
  if (ids.length === 0) return [];
  const tasks = await listWork(tx, reader, { limit: MAX_OPEN_WORK, where: isAmong("work.plan", ids) });
  const plans = await listWork(tx, reader, { limit: MAX_OPEN_WORK, where: isAmong("work.id", ids) });
  return plans
    .map((plan) => ({ ...plan, tasks: tasks.filter((task) => task.plan === plan.id) }))
    .filter((plan) => plan.tasks.length > 0);
}

type LandingFields = "status" | "approvals" | "delivered" | "target" | "fit" | "mend" | "merging" | "landed";

function viewOfLanding(change: Pick<Change, LandingFields>, isWorkOpen: boolean): Partial<WorkView> {
  const merge = mergeStateOf(change, isWorkOpen);
  if (!merge) return {};
  const { verdict = "untried", rivals = [] } = (merge === "clean" && fitOf(change)?.together) || {};
  return {
    merge,
    target: change.landed?.place ?? change.target?.branch ?? undefined,
    together: verdict === "untried" ? undefined : verdict,
    rivals: rivals.length > 0 ? rivals : undefined,
    isMending: change.mend !== null || undefined,
    mergeWaitsFor: merge === "queued" ? change.merging?.wait?.text : undefined,
    revertedBy: change.landed?.revertedBy ?? undefined,
  };
}

/** Those that the person may answer, and that `reader` may be shown. */
export async function decisionsFor(tx: Tx, person: Person, reader: Reader): Promise<Decision[]> {
  const theirs: Decision[] = [];
  for (const decision of await openDecisions(tx)) {
    if (mayAnswer(tx, person, decision) && (await maySee(tx, reader, decision))) theirs.push(decision);
  }
  return theirs;
}

export async function maySee({ db }: Tx, reader: Reader, { audience, work }: Decision): Promise<boolean> {
  if (mayRead(reader, audience)) return true;
  const from = work && (await db.selectFrom("work").select("origin").where("id", "=", work).executeTakeFirst());
  return mayRead(reader, audience, from?.origin);
}

export function viewsOfDecisions(tx: Tx, decisions: Decision[], person: Person): Promise<DecisionView[]> {
  return withRightToMerge(tx, decisions.map(viewOfDecision), person);
}

function viewOfDecision({ id, number, subject, text, options, work, commit }: Decision): DecisionView {
  return {
    id,
    number,
    kind: subject.kind,
    headline: headlineOf({ text }),
    text,
    // Only those who may say it are told of it, but anybody's program may look for it.
    options: commit && !options.includes(MERGE) ? [...options, MERGE] : options,
    work: work ?? undefined,
    commit: commit ?? undefined,
  };
}

export async function overviewFor(tx: Tx, person: Person, reader: Reader, budget: Budget): Promise<Overview> {
  const decisions = await decisionsFor(tx, person, reader);
  const day = today(budget);
  const changes = await listWork(tx, reader, { limit: MAX_OPEN_WORK, where: IS_UNMERGED, isForAttention: true });
  const failed = await listWork(tx, reader, { limit: MAX_OPEN_WORK, where: IS_UNDEALT_WITH });
  const work = await listWork(tx, reader, { limit: MAX_OPEN_WORK, states: OPEN_STATES, isForAttention: true });
  return {
    work,
    plans: await listPlans(
      tx,
      reader,
      [...work, ...changes, ...failed].flatMap(({ plan }) => plan ?? []),
    ),
    changes: await withRights(tx, changes, person),
    failed: await withRights(tx, failed, person),
    decisions: await viewsOfDecisions(tx, decisions, person),
    today: {
      spent: await spentOn(tx, day),
      limit: await limitOf(tx, budget, day),
      pausedAt: await unitOfDaysPause(tx),
    },
  };
}
