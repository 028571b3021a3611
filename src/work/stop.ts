// Stopping on a person's word.
import { mayDecide, type Person, privateTo, readableBy } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { count, lines } from "../core/text.ts";
import { isOpen, labelOf, OPEN_STATES, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { earlierDeliveryOf, stopWork } from "./ending.ts";
import { dropRequests } from "./unhandled.ts";

/** Returns a line that says what was done. */
export async function stopOne(tx: Tx, work: Work, person: Person): Promise<string> {
  if (!mayDecide(person, { person: work.origin.person.id }))
    throw new Refusal("forbidden", "That work is someone else's.");
  if (!isOpen(work)) return `${labelOf(work)} had already ended: it is ${work.state}.`;
  await stopWork(tx, work);
  return lines(`Stopped ${labelOf(work)}.`, earlierDeliveryOf(work));
}

/** All open work, and all requests that have not become work yet. */
export async function stopEverything(tx: Tx, person: Person): Promise<string> {
  if (person.trust !== "owner") throw new Refusal("forbidden", "Only the owner can stop everything.");
  const dropped = await dropRequests(tx, "everything was stopped before it was handled");
  const open = await tx.db.selectFrom("work").selectAll().where("state", "in", OPEN_STATES).orderBy("seq").execute();
  for (const work of open) await stopWork(tx, work);

  const visible = open.filter((work) => readableBy(privateTo(person)).includes(work.audience));
  const stopped = `Stopped ${count(open.length, "work item")}: ${visible.map((work) => `#${work.number}`).join(", ")}. Ask for any of them to go on.`;
  if (open.length > 0) return stopped;
  return dropped > 0 ? `Dropped ${count(dropped, "request")} that had not been handled yet.` : "Nothing was running.";
}
