import { markRouterItems, routerItems } from "../../agent/mailbox.ts";
import { type Act, type Cause, mayAct } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { type EventId, isId, type ReportId } from "../../core/ids.ts";
import { originOf } from "../../core/messages.ts";
import type { Tx } from "../../store/store.ts";
import { getWork } from "../../work/items.ts";
import { getReport } from "../../work/reports.ts";
import { getEvent } from "../../work/unhandled.ts";

/** The authority for an act. Only an item of the current batch gives any, so old messages cannot be acted on again. */
export async function authorise(tx: Tx, cited: string, act: Act): Promise<Cause> {
  const batch = (await routerItems(tx, "taken", "handled")).map(({ source }) => source);
  const id = batch.find((source) => source === cited || source.endsWith(`_${cited}`));
  if (!id) throw new Refusal("forbidden", `Cite an item of this turn: ${batch.join(", ")}.`);
  const cause = await causeOf(tx, id);
  const permission = mayAct(cause, act);
  if (!permission.allowed) throw new Refusal("forbidden", `Not allowed: ${permission.reason}.`);
  return cause;
}

export function markHandled(tx: Tx, cause: Cause): Promise<void> {
  return markRouterItems(tx, [cause.id], "handled");
}

async function causeOf(tx: Tx, id: EventId | ReportId): Promise<Cause> {
  if (isId("evt", id)) {
    const event = await getEvent(tx, id);
    return { kind: "event", id, go: event.go, origin: originOf(event), tainted: event.tainted };
  }
  const work = await getWork(tx, (await getReport(tx, id)).work);
  return { kind: "report", id, work: work.id, origin: work.origin, tainted: work.tainted };
}
