// Forgets a person.

import { sql } from "kysely";
import { eraseTranscript } from "../../agent/scrubbing.ts";
import { linesIn } from "../../context/phrases.ts";
import { everywhereAfter } from "../../context/spread.ts";
import type { Audience } from "../../core/authority.ts";
import { relayOf } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { ROUTER } from "../../core/ids.ts";
import { FORGOTTEN } from "../../core/messages.ts";
import { clip } from "../../core/text.ts";
import { goesOn } from "../../core/work.ts";
import { eraseDecisionsIn } from "../../decisions/erasing.ts";
import { eraseNotices } from "../../notices/notices.ts";
import { eraseInsideOf, eraseWork } from "../../requests/erasing.ts";
import { isAmong } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { routerItems } from "../../work/router-mail.ts";
import { intakeHooks } from "../common/hooks.ts";
import { eraseMeetings } from "../common/meetings.ts";

import { eraseEchoes, forget, reindexAll } from "./forget.ts";

/** All that they have said, and all that was private to them. */
export async function forgetPerson(tx: Tx, person: string): Promise<string> {
  const { db } = tx;
  const audiences: Audience[] = [`person:${person}`, relayOf(person)];
  const isPrivate = isAmong("audience", audiences);
  const isTheirs = sql<boolean>`(sender ->> 'id' = ${person} or ${isPrivate})`;
  const events = await db.selectFrom("events").select(["id", "at"]).where(isTheirs).execute();
  const memories = await db.selectFrom("memories").selectAll().where(isPrivate).execute();
  if (events.length + memories.length === 0)
    throw new Refusal(
      "not_found",
      `Drover has nothing of "${clip(person, 80)}". Give a name from \`people\`, or an account such as slack:U0123.`,
    );
  if ((await routerItems(tx, "taken", "handled")).some((item) => audiences.includes(item.audience)))
    throw new Refusal("conflict", "Drover is answering them just now. Try again in a moment.");

  const said = await forget(tx, {
    said: events.map(({ id }) => id),
    memories,
    erased: await erasePrivateWork(tx, audiences),
    spread: everywhereAfter([...events, ...memories]),
    // Among all that somebody has ever said are the names that everybody uses, and many of those look like keys.
    quotesOf: linesIn,
  });
  await db.updateTable("events").set({ senderName: FORGOTTEN }).where(sql`sender ->> 'id'`, "=", person).execute();
  await db.deleteFrom("identities").where("person", "=", person).execute();
  await db.deleteFrom("attachments").where(isPrivate).where("event", "is", null).execute();
  await reindexAll(tx, await eraseMeetings(tx, person));
  await eraseDecisionsIn(tx, audiences);
  for (const audience of audiences) {
    const notices = await eraseNotices(tx, { audience });
    await reindexAll(tx, notices);
    await eraseEchoes(tx, notices);
    await eraseTranscript(tx, ROUTER, audience);
  }
  for (const hooks of intakeHooks.in(tx)) await hooks.onPersonForgotten?.(tx, person);
  return said;
}

/** What a go has shown the team stays the team's. Returns the work that nobody else had seen. */
async function erasePrivateWork(tx: Tx, audiences: Audience[]): Promise<string[]> {
  const ordered = tx.db.selectFrom("work").select("id").where(sql`origin ->> 'audience'`, "in", audiences);
  const erased: string[] = [];
  for (const { id } of await ordered.orderBy("seq").execute()) {
    const work = await getWork(tx, id);
    if (audiences.includes(work.audience)) {
      await eraseWork(tx, work);
      erased.push(id);
    } else if (!goesOn(work)) await eraseInsideOf(tx, work);
  }
  return erased;
}
