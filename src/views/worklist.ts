// All work, ended work too, as a person filters it.

import { type Expression, type SqlBool, sql } from "kysely";
import type { Stage } from "../core/api/managing-routes.ts";
import type { AnswerOf, PartOf } from "../core/api/routes.ts";
import type { Reader } from "../core/authority.ts";
import { nameOf, type People, personNamed } from "../core/team-config.ts";
import { numberIn } from "../core/work.ts";
import { IS_UNMERGED, isAmong, workVisibleTo } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { listPlans, listWork } from "./overview.ts";

const PERSON = sql<string>`work.origin -> 'person' ->> 'id'`;

const IS_AT: Record<Stage, Expression<SqlBool>> = {
  open: sql`work.ended_at is null`,
  unmerged: IS_UNMERGED,
  merged: sql`work.id in (select work from changes where status ->> 'name' = 'merged')`,
  failed: sql`work.state = 'failed'`,
  ended: sql`work.ended_at is not null`,
};

export async function worklistFor(
  tx: Tx,
  reader: Reader,
  people: People,
  { limit, stage, repo, person, words }: PartOf<"GET /worklist", "query", "output">,
): Promise<AnswerOf<"GET /worklist">> {
  let matching = tx.db.selectFrom("work").where(workVisibleTo(reader)).where("standing", "<>", "hidden");
  if (stage) matching = matching.where(IS_AT[stage]);
  if (repo) matching = matching.where(sql`work.repo ->> 'name'`, "=", repo);
  if (person) matching = matching.where(PERSON, "=", personNamed(people, person)?.id ?? person);
  if (words)
    matching = matching.where(
      sql<boolean>`(work.number = ${numberIn(words) ?? 0} or strpos(lower(work.title), lower(${words})) > 0)`,
    );
  const rows = await matching
    .select(["id", "at", "endedAt", PERSON.as("person"), sql<number>`(count(*) over ())::int`.as("total")])
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
  const ids = rows.map(({ id }) => id);
  const views = new Map(
    (await listWork(tx, reader, { limit, where: isAmong("work.id", ids) })).map((view) => [view.id, view]),
  );
  const tasks = new Map((await listPlans(tx, reader, ids)).map((plan) => [plan.id, plan.tasks]));
  return {
    total: rows[0]?.total ?? 0,
    items: rows.flatMap(({ id, at, endedAt, person }) => {
      const view = views.get(id);
      const facts = { person: nameOf(people, person), at: (endedAt ?? at).toISOString(), tasks: tasks.get(id) };
      return view ? { ...view, ...facts } : [];
    }),
  };
}
