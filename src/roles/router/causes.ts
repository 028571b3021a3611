import type { Address, Cause } from "../../core/authority.ts";
import { type EventId, isId, type ReportId } from "../../core/ids.ts";
import { isTimers, originOf } from "../../core/messages.ts";
import { getEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { getReport } from "../../work/reports.ts";
import { routerItems } from "../../work/router-mail.ts";

export async function causeOf(tx: Tx, id: EventId | ReportId): Promise<Cause> {
  if (isId("evt", id)) {
    const event = await getEvent(tx, id);
    return {
      kind: "event",
      id,
      go: event.go,
      isTimer: isTimers(event),
      origin: originOf(event),
      tainted: event.tainted,
    };
  }
  const work = await getWork(tx, (await getReport(tx, id)).work);
  return { kind: "report", id, work: work.id, origin: work.origin, tainted: work.tainted };
}

/** Where the messages of this turn were written. */
export async function placesOfTurn(tx: Tx): Promise<Address[]> {
  const places: Address[] = [];
  for (const { source } of await routerItems(tx, "taken", "handled"))
    places.push((await causeOf(tx, source)).origin.address);
  return places;
}
