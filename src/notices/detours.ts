// An address has refused a notice for good, so its person is told in private. The last resort is the console, which refuses nothing.

import { type Address, mayRead, OWNER, type Person, personWithId, privateTo } from "../core/authority.ts";
import { newId } from "../core/ids.ts";
import { describePlace, type Notice } from "../core/messages.ts";
import { entryOf, type People } from "../core/team-config.ts";
import { paragraphs } from "../core/text.ts";
import { isAmong } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { foldMark } from "./links.ts";
import { indexNotice } from "./notices.ts";
import { consoleOf, findPerson } from "./whereabouts.ts";

const DETOURS_BEFORE_CONSOLE = 2;

export async function takeDetour(tx: Tx, refused: Notice[], why: string, people: People): Promise<void> {
  const ids = refused.map(({ id }) => id);
  // They are read again, since they may have been forgotten meanwhile.
  const unsent = tx.db.selectFrom("notices").selectAll().where(isAmong("id", ids)).where("state", "<>", "sent");
  for (const { seq, at, position, topic, ...notice } of await unsent.orderBy("seq").execute()) {
    const person = whomToTell(notice, people);
    tx.trace(`${notice.id} cannot be delivered. ${why}`);
    if (person) await postAgain(tx, notice, person, why);
  }
  // Nobody has seen these, so no yes may be held against them.
  await tx.db
    .updateTable("notices")
    .set({ state: "sent", decision: null, commit: null })
    .where(isAmong("id", ids))
    .execute();
  tx.signal("notices");
}

/** What was for nobody on the team goes to the owner, if they could have read it where it was going. */
function whomToTell({ person, audience }: Notice, people: People): Person | undefined {
  if (person && entryOf(people, person)) return personWithId(person);
  return person === OWNER.id || mayRead(privateTo(OWNER), audience) ? OWNER : undefined;
}

async function postAgain(tx: Tx, notice: Notice, person: Person, why: string): Promise<void> {
  const { text, details, address, detours } = notice;
  const id = newId("ntc");
  const lead = detours === 0 && `This could not be posted in ${describePlace({ address, roomName: null })}. ${why}`;
  await tx.db
    .insertInto("notices")
    .values({
      ...notice,
      id,
      text: paragraphs(lead, text.replace(foldMark(notice.id), foldMark(id))),
      details: details && paragraphs(lead, details),
      address: await nextAddress(tx, notice, person),
      audience: privateTo(person),
      person: person.id,
      isReceipt: false,
      noteOn: null,
      resolves: false,
      detours: detours + 1,
      state: "pending",
    })
    .execute();
  await indexNotice(tx, id, notice.kind);
}

async function nextAddress(tx: Tx, { address, audience, detours }: Notice, person: Person): Promise<Address> {
  const wasPrivate = audience === privateTo(person);
  const found = await findPerson(tx, person, wasPrivate ? address.channel : undefined);
  return detours < DETOURS_BEFORE_CONSOLE && found.address.channel !== "api" ? found.address : consoleOf(person);
}
