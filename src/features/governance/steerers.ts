// Who has had a hand in a work item, and so cannot be its second person.

import type { Person } from "../../core/authority.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";

/** For a correction that reaches the Worker with no event, as one from the console does. */
export async function noteSteerer({ db }: Tx, work: Work, person: Person): Promise<void> {
  await db
    .insertInto("steerers")
    .values({ work: work.id, person: person.id })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function steerersOf({ db }: Tx, { id, worker }: Work): Promise<string[]> {
  const noted = await db.selectFrom("steerers").select("person").where("work", "=", id).execute();
  const messages = await db
    .selectFrom("mail")
    .innerJoin("events", "events.id", "mail.source")
    .select("sender")
    .where("mail.agent", "=", worker)
    .where("mail.kind", "=", "correction")
    .execute();
  return [...noted.map(({ person }) => person), ...messages.map(({ sender }) => sender.id)];
}
