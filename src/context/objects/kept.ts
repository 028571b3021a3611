// Memories and meetings.

import type { MeetingId, MemoryId } from "../../core/ids.ts";
import { textOfMeeting } from "../../core/meetings.ts";
import type { Tx } from "../../store/store.ts";
import type { Described } from "./described.ts";
import { idsOf } from "./described.ts";

export async function describeMemory({ db }: Tx, id: MemoryId): Promise<Described | undefined> {
  const memory = await db.selectFrom("memories").selectAll().where("id", "=", id).executeTakeFirst();
  if (!memory) return undefined;
  const { kind, text, by, repo, source, supersededBy, at, audience } = memory;
  const older = db.selectFrom("memories").select("id").where("supersededBy", "=", id);
  return {
    kind: "memory",
    title: `${kind}${repo ? ` about ${repo}` : ""}, from ${by} in ${source}${supersededBy ? `, SUPERSEDED by ${supersededBy}` : ""}`,
    text,
    at,
    links: async () => [supersededBy, source, ...idsOf(await older.execute())],
    audience,
    tainted: false,
  };
}

/** Anybody can put a meeting into a calendar, under any name. */
export async function describeMeeting({ db }: Tx, id: MeetingId): Promise<Described | undefined> {
  const stored = await db.selectFrom("meetings").selectAll().where("id", "=", id).executeTakeFirst();
  if (!stored) return undefined;
  const first = await db
    .selectFrom("occurrences")
    .select("start")
    .where("meeting", "=", id)
    .orderBy("start")
    .limit(1)
    .executeTakeFirst();
  return {
    kind: "meeting",
    title: stored.when,
    text: textOfMeeting(stored),
    at: first?.start ?? new Date(),
    links: async () => [],
    audience: `person:${stored.person}`,
    tainted: true,
  };
}
