import { sql } from "kysely";
import type { Progress } from "../../core/api/shapes.ts";
import type { Reader } from "../../core/authority.ts";
import { type EventId, isId, type WorkId } from "../../core/ids.ts";
import { isDayCapped } from "../../permissions/caps.ts";
import type { Tx } from "../../store/store.ts";
import { selectWork } from "../../store/work.ts";
import { listWork } from "../../views/overview.ts";
import { isAnyMoving, waitsForPerson } from "../../work/groups.ts";
import { isAddingRepo } from "../../work/repos.ts";
import { routerItems } from "../../work/router-mail.ts";

const MOST_MERGING = 1000;

export async function progressOf(tx: Tx, event: EventId, reader: Reader, hasModel: boolean): Promise<Progress> {
  const items = await routerItems(tx, "waiting", "taken", "handled");
  const own = items.find(({ source }) => source === event);
  const concerned = tx.db
    .selectFrom("work")
    .select("id")
    .where(({ or, eb, selectFrom }) =>
      or([
        eb("cause", "=", event),
        eb("worker", "in", selectFrom("mail").select("agent").where("source", "=", event)),
        eb("id", "in", selectFrom("decisions").select("work").where("answeredIn", "=", event).$castTo<WorkId>()),
      ]),
    );
  const work = await selectWork(tx)
    .where(({ or, eb }) => or([eb("id", "in", concerned), eb("plan", "in", concerned)]))
    .execute();
  const reports = items.flatMap(({ source }) => (isId("rpt", source) ? source : []));
  const reported =
    reports.length > 0 ? await tx.db.selectFrom("reports").select("work").where("id", "in", reports).execute() : [];
  const reporting =
    reported.some((report) => work.some(({ id }) => id === report.work)) ||
    (work.some(({ untoldSince }) => untoldSince) && !work.some(waitsForPerson));
  const groups = work.flatMap(({ untoldSince, group }) => (untoldSince ? group : []));
  const others = groups.length > 0 ? await selectWork(tx).where("group", "in", groups).execute() : [];
  const merging = await listWork(tx, reader, {
    limit: MOST_MERGING,
    where: sql<boolean>`merging -> 'to' ->> 'event' = ${event} and merging ->> 'isWaitTold' is distinct from 'true'
      and (merging -> 'rule' is null or merging -> 'wait' is null)`,
  });
  const isCapped = await isDayCapped(tx);
  return {
    answered: !own && merging.length === 0 && !(await isAddingRepo(tx, event)),
    held: own !== undefined && own.state !== "handled" && (!hasModel || isCapped),
    work: work.map(({ id, state }) => ({ id, state })),
    merging,
    moving: await isAnyMoving(tx, [...work, ...others]),
    reporting,
  };
}
