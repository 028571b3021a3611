import { type Expression, type RawBuilder, type SqlBool, sql } from "kysely";
import { describeRequestedChanges } from "../changes/facts.ts";
import { delivery } from "../changes/go.ts";
import type { ChangeView, DecisionView, Overview, PlanView, WorkView } from "../core/api/shapes.ts";
import type { Reader } from "../core/authority.ts";
import { mayRead, type Person } from "../core/authority.ts";
import { type Change, fitOf, mergeStateOf, revisionOf } from "../core/changes.ts";
import { DAY_MS } from "../core/durations.ts";
import type { WorkId } from "../core/ids.ts";
import type { Decision } from "../core/messages.ts";
import { clip, oneLine } from "../core/text.ts";
import { isOpen, OPEN_STATES, setupSinceOf, type Work, type WorkState } from "../core/work.ts";
import { headlineOf, mayAnswer, openDecisions } from "../decisions/decisions.ts";
import { kindOfDecision } from "../decisions/kinds.ts";
import { type Budget, limitOf, spentOn, spentOnEach, today } from "../model/spending.ts";
import { unitOfDaysPause } from "../permissions/caps.ts";
import { IS_LEFT_UNDONE, IS_UNDEALT_WITH, IS_UNMERGED, isAmong, workVisibleTo } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { lastReportOf } from "../work/reports.ts";
import { awaitsMergeBy, isOthers, optionsFor, rightsOver } from "./rights.ts";
import { warningsOn } from "./warnings.ts";

const MAX_OPEN_WORK = 1000;
const FAILURE_CHARACTERS = 200;
/** Abandoned work holds nothing up, so it does not wait for ever. */
const ABANDONED_SHOWN_MS = 7 * DAY_MS;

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
      setupSince: setupSinceOf(phase),
      waitingOn: waitingOn ?? undefined,
      repo: repo?.name,
      branch: change.delivered?.branch,
      pullRequest: change.pull?.url,
      changesRequested: describeRequestedChanges(change.pull),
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

export async function viewsOfDecisions(tx: Tx, decisions: Decision[], person: Person): Promise<DecisionView[]> {
  const items = await workWithIds(
    tx,
    decisions.flatMap(({ work }) => work ?? []),
  );
  const offeredBy = ({ work, commit }: Decision): Work | undefined => {
    const item = work ? items.get(work) : undefined;
    return commit && item && revisionOf(item.change)?.commit === commit ? item : undefined;
  };
  const warnings = await warningsOn(
    tx,
    decisions.flatMap((decision) => offeredBy(decision) ?? []),
  );
  return decisions.map((decision) => {
    const { id, number, subject, text, commit, isOptional, askedAt } = decision;
    const [work, offered] = [decision.work ? items.get(decision.work) : undefined, offeredBy(decision)];
    const isForRequester =
      decision.person === work?.origin.person.id && kindOfDecision(tx, decision).mayAnswer === "person-or-owner";
    return {
      id,
      number,
      kind: subject.kind,
      headline: headlineOf({ text }),
      text,
      options: optionsFor(tx, decision, person),
      work: work?.id,
      commit: commit ?? undefined,
      mayMerge: commit ? offered !== undefined && rightsOver(offered, person).mayMerge : undefined,
      warnings: offered && warnings.get(offered.id),
      canWait: (delivery.is(decision) && !askedAt && work?.waitingOn !== "go") || undefined,
      isOptional: isOptional || undefined,
      isOthers: (work && isForRequester && isOthers(work, person)) || undefined,
    };
  });
}

async function withRights(tx: Tx, views: WorkView[], person: Person): Promise<ChangeView[]> {
  const items = await workWithIds(
    tx,
    views.map(({ id }) => id),
  );
  const ended = [...items.values()].filter((work) => !isOpen(work) && work.state !== "failed");
  const warnings = await warningsOn(tx, ended);
  const changes: ChangeView[] = [];
  for (const view of views) {
    const work = items.get(view.id);
    if (!work) continue;
    const failure = (work.state === "failed" || work.state === "abandoned") && (await lastReportOf(tx, work));
    changes.push({
      ...view,
      ...rightsOver(work, person),
      awaitsYourMerge: awaitsMergeBy(work, person) || undefined,
      commit: revisionOf(work.change)?.commit,
      isOthers: isOthers(work, person) || undefined,
      warnings: warnings.get(work.id),
      failure: failure ? clip(oneLine(failure), FAILURE_CHARACTERS) : undefined,
    });
  }
  return changes;
}

async function workWithIds(tx: Tx, ids: WorkId[]): Promise<Map<WorkId, Work>> {
  const items = ids.length > 0 ? await selectWork(tx).where(isAmong("work.id", ids)).execute() : [];
  return new Map(items.map((work) => [work.id, work]));
}

export async function overviewFor(tx: Tx, person: Person, reader: Reader, budget: Budget): Promise<Overview> {
  const decisions = await decisionsFor(tx, person, reader);
  const day = today(budget);
  const changes = await listWork(tx, reader, { limit: MAX_OPEN_WORK, where: IS_UNMERGED, isForAttention: true });
  const failed = await listWork(tx, reader, { limit: MAX_OPEN_WORK, where: IS_UNDEALT_WITH });
  const endedSince = new Date(Date.now() - ABANDONED_SHOWN_MS);
  const abandoned = await listWork(tx, reader, { limit: MAX_OPEN_WORK, where: IS_LEFT_UNDONE, endedSince });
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
    abandoned: await withRights(tx, abandoned, person),
    decisions: await viewsOfDecisions(tx, decisions, person),
    today: {
      spent: await spentOn(tx, day),
      limit: await limitOf(tx, budget, day),
      pausedAt: await unitOfDaysPause(tx),
    },
  };
}
