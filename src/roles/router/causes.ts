import { z } from "zod";
import type { Step } from "../../agent/tool.ts";
import type { Address } from "../../core/authority.ts";
import { type Act, type Cause, mayAct } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { type EventId, isId, type ReportId } from "../../core/ids.ts";
import { isTimers, originOf } from "../../core/messages.ts";
import type { Work } from "../../core/work.ts";
import { getEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { findNamed } from "../../work/items.ts";
import { getReport } from "../../work/reports.ts";
import { markRouterItems, routerItems } from "../../work/router-mail.ts";

export const causeId = z.string().describe("The new item's id");

/** The authority for an act. */
export async function authorise(step: Step, cited: string, act: Act): Promise<Cause> {
  const cause = await citedIn(step, cited);
  requireAllowed(cause, act);
  return cause;
}

/** The same, for an act on the work that is named, among what the cause's audience may name. */
export async function authoriseOn(
  step: Step,
  cited: string,
  kind: "steer" | "stop",
  name: string,
): Promise<{ cause: Cause; work: Work }> {
  const cause = await citedIn(step, cited);
  const work = await findNamed(step.tx, name, cause.origin);
  requireAllowed(cause, { kind, work: work.id });
  return { cause, work };
}

/** Only an item of the current batch gives any authority, so old messages cannot be acted on again. */
async function citedIn({ tx, agent }: Step, cited: string): Promise<Cause> {
  const batch = (await routerItems(tx, "taken", "handled")).map(({ source }) => source);
  const id = batch.find((source) => source === cited || source.endsWith(`_${cited}`));
  if (!id) throw new Refusal("forbidden", `Cite an item of this turn: ${batch.join(", ")}.`);
  const cause = await causeOf(tx, id);
  return { ...cause, tainted: cause.tainted || agent.cleanUpTo !== null };
}

function requireAllowed(cause: Cause, act: Act): void {
  const permission = mayAct(cause, act);
  if (!permission.allowed) throw new Refusal("forbidden", `Not allowed: ${permission.reason}.`);
}

export function markHandled(tx: Tx, cause: Cause): Promise<void> {
  return markRouterItems(tx, [cause.id], "handled");
}

async function causeOf(tx: Tx, id: EventId | ReportId): Promise<Cause> {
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
