// Transcripts, their entries, and the summaries that stand in for entries.

import type { Audience } from "../../core/authority.ts";
import type { AgentId, EntryId, SummaryId } from "../../core/ids.ts";
import { clip, lines, oneLine } from "../../core/text.ts";
import type { Tx } from "../../store/store.ts";
import { textOfEntry } from "../window/window.ts";
import type { Described, View } from "./described.ts";
import { idsOf, newestThatFit } from "./described.ts";
import { insideOf } from "./work.ts";

const LINE_CHARACTERS = 200;

/** A line per entry. The Router's transcripts belong to no work item, and are reached through their summaries. */
export async function describeTranscript(
  tx: Tx,
  id: AgentId,
  { offset, characters }: View,
): Promise<Described | undefined> {
  const { db } = tx;
  const { work, at } =
    (await db.selectFrom("agents").select(["work", "at"]).where("id", "=", id).executeTakeFirst()) ?? {};
  if (!work || !at) return undefined;
  const most = Math.ceil(characters / 100);
  const newest = await db
    .selectFrom("entries")
    .select(["id", "body"])
    .where("agent", "=", id)
    .where("checkpoint", "=", false)
    .orderBy("seq", "desc")
    .offset(offset)
    .limit(most + 1)
    .execute();
  const all = newest
    .slice(0, most)
    .map(({ id: entry, body }) => `${entry} ${body.kind}: ${clip(oneLine(textOfEntry(body)), LINE_CHARACTERS)}`);
  const shown = newestThatFit(all, characters);
  return {
    kind: "transcript",
    title: `of ${work}`,
    text: lines(...shown),
    at,
    olderFrom: shown.length < newest.length ? offset + shown.length : null,
    links: async () => [
      work,
      ...idsOf(
        await db.selectFrom("subscriptions").select("thread as id").where("work", "=", work).execute(),
        await db
          .selectFrom("agents")
          .select("id")
          .where("work", "=", work)
          .where("id", "<>", id)
          .orderBy("seq")
          .execute(),
        await db.selectFrom("summaries").select("id").where("agent", "=", id).orderBy("seq", "desc").limit(1).execute(),
      ),
    ],
    ...(await insideOf(tx, work)),
  };
}

export async function describeEntry(tx: Tx, id: EntryId): Promise<Described | undefined> {
  const entry = await tx.db.selectFrom("entries").selectAll().where("id", "=", id).executeTakeFirst();
  if (!entry) return undefined;
  const { body, at, agent, audience } = entry;
  const { work, ...whose } = await ownerOf(tx, agent, audience);
  return {
    kind: "entry",
    title: body.kind,
    text: textOfEntry(body),
    at,
    links: async () => [work, work && agent],
    ...whose,
  };
}

export async function describeSummary(tx: Tx, id: SummaryId): Promise<Described | undefined> {
  const summary = await tx.db.selectFrom("summaries").selectAll().where("id", "=", id).executeTakeFirst();
  if (!summary) return undefined;
  const { text, at, covers, previous, agent, audience } = summary;
  const { work, ...whose } = await ownerOf(tx, agent, audience);
  return {
    kind: "summary",
    title: "written by a model",
    text: text ?? "There is no summary of these.",
    at,
    links: async () => [previous, work, ...covers],
    ...whose,
  };
}

/** No summary is made of a Router turn that has read an outsider's text, and nothing links to its entries. */
async function ownerOf(tx: Tx, agent: AgentId, audience: Audience) {
  const { work } = await tx.db.selectFrom("agents").select("work").where("id", "=", agent).executeTakeFirstOrThrow();
  return { work, ...(work ? await insideOf(tx, work) : { audience, tainted: false }) };
}
