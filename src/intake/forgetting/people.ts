// Forgets a person: all that they have said, and all that was private to them. They need not be in the settings.

import { sql } from "kysely";
import { refreshIndex } from "../../context/indexing.ts";
import { memoriesOf } from "../../context/memory.ts";
import { linesIn } from "../../context/phrases.ts";
import { everywhereAfter } from "../../context/spread.ts";
import type { Audience } from "../../core/authority.ts";
import { OWNER, relayOf } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import type { WorkId } from "../../core/ids.ts";
import { ROUTER, WATCHDOG } from "../../core/ids.ts";
import { FORGOTTEN } from "../../core/messages.ts";
import { clip } from "../../core/text.ts";
import { goesOn } from "../../core/work.ts";
import { eraseDecision, privateDecisions } from "../../decisions/erasing.ts";
import { eraseNotices } from "../../notices/notices.ts";
import { eraseInsideOf, eraseWork } from "../../requests/erasing.ts";
import type { Traces } from "../../store/forgettings.ts";
import type { Tx } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { routerItems } from "../../work/router-mail.ts";
import { intakeHooks } from "../common/hooks.ts";
import { describeForgotten, eraseEchoes, eraseSources } from "./forget.ts";
import type { Begun } from "./orders.ts";
import { addTraces, insertForgetting, NO_TRACES } from "./orders.ts";
import type { Slices } from "./slices.ts";
import { deleteRow } from "./striking.ts";

const MESSAGES_AT_ONCE = 16;
const SENDER = sql<string>`sender ->> 'id'`;

function audiencesOf(person: string): Audience[] {
  return [`person:${person}`, relayOf(person)];
}

/** What there is to forget. */
export async function countKept(tx: Tx, person: string): Promise<Record<"messages" | "memories" | "total", number>> {
  const audiences = audiencesOf(person);
  const events = tx.db.selectFrom("events").select(sql<number>`count(*)::int`.as("total"));
  const { total: said } = await events.where(SENDER, "=", person).executeTakeFirstOrThrow();
  const toThem = events.where("audience", "in", audiences).where(SENDER, "<>", person);
  const { total: heard } = await toThem.executeTakeFirstOrThrow();
  const memories = await tx.db.selectFrom("memories").select("id").where(memoriesOf(person, audiences)).execute();
  return { messages: said + heard, memories: memories.length, total: said + heard + memories.length };
}

export async function forgetPerson(tx: Tx, person: string): Promise<Begun> {
  const audiences = audiencesOf(person);
  const { messages, memories, total } = await countKept(tx, person);
  if (total === 0)
    throw new Refusal(
      "not_found",
      `Drover has nothing of "${clip(person, 80)}". Give a name that is or was in \`people\`, or an account such as slack:U0123.`,
    );
  if ((await routerItems(tx, "taken", "handled")).some((item) => audiences.includes(item.audience)))
    throw new Refusal("conflict", "Drover is answering them just now. Try again in a moment.");
  const forgetting = await insertForgetting(tx, { person, work: null });
  return { forgetting, text: describeForgotten(messages, memories) };
}

/** Erases what is theirs, and leaves its traces with the forgetting. */
export async function erasePerson(slices: Slices, forgetting: number, person: string): Promise<void> {
  const audiences = audiencesOf(person);
  // Among all that somebody has ever said are the names that everybody uses, and many of those look like keys.
  const quotesOf = linesIn;
  const ordered = sql<boolean>`origin ->> 'audience' in (${sql.join(audiences)})`;
  await slices.each("their work", { table: "work", where: ordered, isBare: true }, async (tx, { id }) =>
    addTraces(tx, forgetting, await erasePrivateWork(tx, id, audiences)),
  );
  await slices.each("their memories", { table: "memories", where: memoriesOf(person, audiences) }, async (tx, memory) =>
    addTraces(
      tx,
      forgetting,
      await eraseSources(tx, { said: [], memories: [memory], spread: everywhereAfter([memory]), quotesOf }),
    ),
  );

  const lots = [
    { name: person, where: sql<boolean>`${SENDER} = ${person}`, by: "seq" as const },
    ...audiences.map((name) => ({ name, where: sql<boolean>`audience = ${name}`, by: "position" as const })),
  ];
  for (const { name, where, by } of lots)
    await slices.repeat(`messages of ${name}`, async (tx, [after] = [0]) => {
      const theirs = tx.db.selectFrom("events").select(["id", "at", "sender", by]).where(where);
      const events = await theirs.where(by, ">", Number(after)).orderBy(by).limit(MESSAGES_AT_ONCE).execute();
      const own = events.filter(({ sender }) => sender.id === person).map(({ id }) => id);
      const said = events.map(({ id }) => id).filter((id) => by === "seq" || !own.includes(id));
      if (said.length > 0)
        await addTraces(tx, forgetting, await eraseSources(tx, { said, spread: everywhereAfter(events), quotesOf }));
      if (by === "seq" && own.length > 0)
        await tx.db.updateTable("events").set({ senderName: FORGOTTEN }).where("id", "in", own).execute();
      const last = events.at(-1);
      return last && [last[by]];
    });

  await erasePrivateRecords(slices, person, audiences);
  await slices.transact(async (tx) => {
    for (const hooks of intakeHooks.in(tx)) await hooks.onPersonForgotten?.(tx, person);
  });
}

/** What a go has shown the team stays the team's. */
async function erasePrivateWork(tx: Tx, id: WorkId, audiences: Audience[]): Promise<Traces> {
  const work = await getWork(tx, id);
  if (audiences.includes(work.audience)) {
    const quotes = linesIn([work.title, work.brief]);
    await eraseWork(tx, work);
    return { ...NO_TRACES, ids: [id], quotes, emptied: [id], erased: [id] };
  }
  if (goesOn(work)) return NO_TRACES;
  await eraseInsideOf(tx, work);
  return { ...NO_TRACES, emptied: [id] };
}

async function erasePrivateRecords(slices: Slices, person: string, audiences: Audience[]): Promise<void> {
  const isPrivate = sql<boolean>`audience in (${sql.join(audiences)})`;
  await slices.each("their decisions", { table: "decisions", where: privateDecisions(audiences) }, eraseDecision);
  await slices.each("their notices", { table: "notices", where: isPrivate, isBare: true }, async (tx, { id }) => {
    await eraseEchoes(tx, await eraseNotices(tx, { id }));
    await refreshIndex(tx, [id]);
  });
  const meetings = {
    table: "meetings",
    where: sql<boolean>`person = ${person}`,
    isIndexed: true,
    isBare: true,
  } as const;
  await slices.each("their occurrences", meetings, ({ db }, { id }) =>
    db.deleteFrom("occurrences").where("meeting", "=", id).execute(),
  );
  const inConversation = sql<boolean>`${isPrivate} and agent in (${ROUTER}, ${WATCHDOG})`;
  const doomed = [
    ["attachments", sql<boolean>`${isPrivate} and event is null`],
    ["mail", inConversation],
    ["entries", inConversation],
    ["summaries", inConversation],
    // Only the owner asks the Watchdog anything.
    ["consultations", sql<boolean>`incident is null and ${sql.lit(person === OWNER.id)}`],
  ] as const;
  for (const [table, where] of doomed)
    await slices.each(`their ${table}`, { table, where, isBare: true }, (tx, row) => deleteRow(tx, table, { ...row }));
}
