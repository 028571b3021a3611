// Long-term memory. Callers see to it that no outsider's words get in.

import { type Expression, type SqlBool, sql } from "kysely";
import type { Audience, Reader } from "../core/authority.ts";
import { personBehind, readableBy, relayOf } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import type { MemoryId } from "../core/ids.ts";
import { isId, newId } from "../core/ids.ts";
import type { Memory } from "../core/memories.ts";
import { clip } from "../core/text.ts";
import type { Tx } from "../store/store.ts";
import { reindex } from "./indexing.ts";
import { search } from "./search/search.ts";

const MOST = { related: 5, standing: 10 };

export type NewMemory = Omit<Memory, "id" | "at" | "supersededBy">;

function readable({ db }: Tx, reader: Reader) {
  return db.selectFrom("memories").selectAll().where("audience", "in", readableBy(reader));
}

/** With those that are superseded, oldest first. */
export function listMemories(tx: Tx, reader: Reader): Promise<Memory[]> {
  return readable(tx, reader).orderBy("seq").execute();
}

export async function findMemory(tx: Tx, id: string, reader: Reader): Promise<Memory> {
  const memory = isId("mem", id) && (await readable(tx, reader).where("id", "=", id).executeTakeFirst());
  if (!memory) throw new Refusal("not_found", `There is no memory ${clip(id, 40)}. \`drover memories\` lists them.`);
  return memory;
}

/** Saying the same again changes nothing. */
export async function remember(tx: Tx, fields: NewMemory, replaces?: Memory): Promise<Memory> {
  if (replaces && replaces.audience !== fields.audience)
    throw new Refusal(
      "forbidden",
      `${replaces.id} has other readers, and is changed where they read. Or leave out \`replaces\`.`,
    );
  if (replaces?.supersededBy)
    throw new Refusal("conflict", `${replaces.id} has been superseded by ${replaces.supersededBy}.`);
  const { text, audience, repo } = fields;
  const alike = await readable(tx, audience)
    .where("audience", "=", audience)
    .where("text", "=", text)
    .where("supersededBy", "is", null)
    .execute();
  const same = alike.find((each) => each.repo === repo);
  const memory = same ?? { ...fields, id: newId("mem"), at: new Date(), supersededBy: null };
  if (!same) await tx.db.insertInto("memories").values(memory).execute();
  if (replaces && replaces.id !== memory.id)
    await tx.db.updateTable("memories").set({ supersededBy: memory.id }).where("id", "=", replaces.id).execute();
  await reindex(tx, [memory.id]);
  tx.signal("memories");
  return memory;
}

/** Newest first. */
export async function withEarlierWordings({ db }: Tx, memory: Memory): Promise<Memory[]> {
  const all = [memory];
  for (const { id } of all)
    all.push(...(await db.selectFrom("memories").selectAll().where("supersededBy", "=", id).execute()));
  return all;
}

/** What they said or corrected, and what is private to them. A lesson of work that they only ordered is the team's. */
export function memoriesOf(person: string, audiences: Audience[]): Expression<SqlBool> {
  const isCorrection = sql`exists (select from memories earlier
    where earlier.superseded_by = memories.id and earlier.source = memories.source)`;
  return sql`audience in (${sql.join(audiences)}) or (person = ${person} and (kind <> 'lesson' or ${isCorrection}))`;
}

export async function deleteMemories(tx: Tx, memories: Pick<Memory, "id">[]): Promise<void> {
  for (const { id } of memories) {
    const gone = await tx.db.deleteFrom("memories").where("id", "=", id).returning("supersededBy").executeTakeFirst();
    // What it replaced must still go with the latest wording.
    if (gone?.supersededBy) await tx.db.updateTable("memories").set(gone).where("supersededBy", "=", id).execute();
    await reindex(tx, [id]);
    tx.signal("memories");
  }
}

/**
 * Those that bear on the words, best first. Then come those that hold whatever the words are:
 * the newest preferences, and with a `repo` the lessons about it.
 */
export async function relevantMemories(
  tx: Tx,
  audience: Audience,
  words: string,
  repo?: string | null,
): Promise<Memory[]> {
  let current = readable(tx, audience).where("supersededBy", "is", null);
  // What comes of a model's requests must not be put before the person's own.
  const person = personBehind(audience);
  if (person) current = current.where("audience", "<>", relayOf(person));
  if (repo !== undefined) current = current.where(({ or, eb }) => or([eb("repo", "is", null), eb("repo", "=", repo)]));
  if (!(await current.limit(1).executeTakeFirst())) return [];

  const hits = await search(tx, audience, { words, kinds: ["memory"], limit: 3 * MOST.related });
  const ids = hits.map(({ id }) => id as MemoryId);
  const matching = ids.length > 0 ? await current.where("id", "in", ids).execute() : [];
  const related = ids.flatMap((id) => matching.find((memory) => memory.id === id) ?? []).slice(0, MOST.related);
  const standing = await current
    .where(({ or, eb }) => or([eb("kind", "=", "preference"), ...(repo ? [eb("repo", "=", repo)] : [])]))
    .orderBy("seq", "desc")
    .limit(MOST.standing)
    .execute();
  return [...related, ...standing.filter(({ id }) => !related.some((memory) => memory.id === id))];
}
