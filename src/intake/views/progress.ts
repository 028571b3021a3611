import { sql } from "kysely";
import type { Progress } from "../../core/api/shapes.ts";
import { type EventId, isId, type WorkId } from "../../core/ids.ts";
import { isDayCapped } from "../../permissions/caps.ts";
import type { Tx } from "../../store/store.ts";
import { routerItems } from "../../work/router-mail.ts";

export async function progressOf(tx: Tx, event: EventId, hasModel: boolean): Promise<Progress> {
  const items = await routerItems(tx, "waiting", "taken", "handled");
  const own = items.find(({ source }) => source === event);
  const work = await tx.db
    .selectFrom("work")
    .select(["id", "state"])
    .where(({ or, eb, selectFrom }) =>
      or([
        eb("cause", "=", event),
        eb("worker", "in", selectFrom("mail").select("agent").where("source", "=", event)),
        eb("id", "in", selectFrom("decisions").select("work").where("answeredIn", "=", event).$castTo<WorkId>()),
      ]),
    )
    .execute();
  const reports = items.flatMap(({ source }) => (isId("rpt", source) ? source : []));
  const reported =
    reports.length > 0 ? await tx.db.selectFrom("reports").select("work").where("id", "in", reports).execute() : [];
  const reporting = reported.some((report) => work.some(({ id }) => id === report.work));
  const isMerging = await tx.db
    .selectFrom("changes")
    .select("work")
    .where(
      sql<boolean>`merging is not null and merging -> 'to' ->> 'event' = ${event} and merging ->> 'isWaitTold' is distinct from 'true'`,
    )
    .executeTakeFirst();
  const isCapped = await isDayCapped(tx);
  return {
    answered: !own && !isMerging,
    held: own !== undefined && own.state !== "handled" && (!hasModel || isCapped),
    work,
    reporting,
  };
}
