import type { DecisionView, Overview, WorkView } from "../core/api/shapes.ts";
import { type Audience, mayDecide, type Person, privateTo, readableBy } from "../core/authority.ts";
import type { WorkId } from "../core/ids.ts";
import type { Decision } from "../core/messages.ts";
import { OPEN_STATES, type WorkState } from "../core/work.ts";
import { type Budget, limitOf, spentOn, spentOnEach, today } from "../model/spending.ts";
import type { Tx } from "../store/store.ts";
import { openDecisions } from "./decisions.ts";

const MAX_OPEN_WORK = 1000;

export interface WorkFilter {
  limit: number;
  states?: readonly WorkState[];
  id?: WorkId;
  endedSince?: Date;
}

/** The newest `limit` items that the reader may see, oldest first. */
export async function listWork(
  tx: Tx,
  reader: Audience,
  { limit, states, id, endedSince }: WorkFilter,
): Promise<WorkView[]> {
  let query = tx.db
    .selectFrom("work")
    .select(["id", "number", "title", "state", "waitingOn", "repo", "delivered"])
    .where("audience", "in", readableBy(reader));
  if (states) query = query.where("state", "in", states);
  if (endedSince) query = query.where("endedAt", ">=", endedSince);
  if (id) query = query.where("id", "=", id);
  const rows = (await query.orderBy("seq", "desc").limit(limit).execute()).reverse();
  const spent = await spentOnEach(
    tx,
    rows.map((row) => row.id),
  );
  return rows.map(({ waitingOn, repo, delivered, ...work }) => ({
    ...work,
    speculative: false,
    waitingOn: waitingOn ?? undefined,
    repo: repo?.name,
    branch: delivered?.branch,
    spent: spent.get(work.id) ?? { usd: 0, tokens: 0 },
  }));
}

export async function decisionsFor(tx: Tx, person: Person): Promise<Decision[]> {
  const readable = readableBy(privateTo(person));
  return (await openDecisions(tx)).filter(
    (decision) => readable.includes(decision.audience) && mayDecide(person, decision),
  );
}

export function viewOfDecision({ id, number, subject, text, options, work }: Decision): DecisionView {
  return { id, number, kind: subject.kind, text, options, work: work ?? undefined };
}

export async function overviewFor(tx: Tx, person: Person, audience: Audience, budget: Budget): Promise<Overview> {
  const decisions = (await decisionsFor(tx, person)).filter((decision) =>
    readableBy(audience).includes(decision.audience),
  );
  const day = today(budget);
  return {
    work: await listWork(tx, audience, { limit: MAX_OPEN_WORK, states: OPEN_STATES }),
    decisions: decisions.map(viewOfDecision),
    today: { spent: await spentOn(tx, day), limit: await limitOf(tx, budget, day) },
  };
}
