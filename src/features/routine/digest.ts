// What rules have merged is told once a day: all of it to the owner, and to each member their own.

import { sql } from "kysely";
import { Temporal } from "temporal-polyfill";
import { updateRoutine } from "../../changes/landing/routine-landings.ts";
import { OWNER, type Person } from "../../core/authority.ts";
import { nameOf, personNamed } from "../../core/team-config.ts";
import { count, lines } from "../../core/text.ts";
import { type Zones, zoneOf } from "../../core/time.ts";
import { labelOf, type Work } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { Tx } from "../../store/store.ts";
import { selectWork } from "../../store/work.ts";

/** In the owner's time zone, when most of a working day's changes are in. */
const HOUR = 17;
/** Further lines are folded away. */
const MOST_SHOWN = 20;

/** Returns when it is next due. */
export async function sendDigests(tx: Tx, config: Zones): Promise<Date> {
  const { last, next } = digestTimesAround(Date.now(), zoneOf(config, OWNER.id));
  const isUntold = sql<boolean>`work.id in (select work from changes where landed is not null
    and landed -> 'routine' -> 'by' -> 'rule' is not null and landed -> 'routine' -> 'isTold' is null
    and (landed ->> 'at')::bigint < ${last})`;
  const landed = await selectWork(tx).where(isUntold).orderBy("seq").execute();
  if (landed.length > 0) await tell(tx, OWNER, landed, config);
  for (const [id, own] of Map.groupBy(landed, ({ origin }) => origin.person.id)) {
    const member = id !== OWNER.id && personNamed(config.people, id);
    if (member) await tell(tx, member, own, config);
  }
  for (const work of landed) await updateRoutine(tx, work, { isTold: true });
  return new Date(next);
}

/** In milliseconds. Pure. */
export function digestTimesAround(now: number, zone: string): { last: number; next: number } {
  const today = Temporal.Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(zone).withPlainTime({ hour: HOUR });
  const last = today.epochMilliseconds <= now ? today : today.subtract({ days: 1 });
  return { last: last.epochMilliseconds, next: last.add({ days: 1 }).epochMilliseconds };
}

async function tell(tx: Tx, person: Person, landed: Work[], { people }: Zones): Promise<void> {
  const said = landed.map((work) => {
    const { number, repo, origin, change } = work;
    const whose = origin.person.id === person.id ? "" : `, for ${nameOf(people, origin.person.id)}`;
    const place = change.pull?.url ?? `${change.landed?.place} in ${repo?.name}`;
    const undo = change.landed?.routine?.isReverted ? "it has its revert already" : `"revert ${number}" undoes it`;
    return `- ${labelOf(work)} (${place}${whose}): ${undo}.`;
  });
  await postNotice(tx, {
    kind: "answer",
    to: await findPerson(tx, person),
    works: landed.map(({ id }) => id),
    lead: lines(
      `Daily digest: ${count(landed.length, "routine change")} merged by rule.`,
      ...said.slice(0, MOST_SHOWN),
    ),
    body: lines(...said.slice(MOST_SHOWN)),
    isBodyFolded: true,
  });
}
