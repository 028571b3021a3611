// Bulky output that is old gives way to its two ends. Each function takes the rows that follow `after`, and returns the last.

import { type SelectQueryBuilder, sql } from "kysely";
import { markChanged } from "../context/indexing.ts";
import { DAY_MS } from "../core/durations.ts";
import { clipMiddle } from "../core/text.ts";
import type { Tables } from "../store/schema.ts";
import type { Tx } from "../store/store.ts";

const KEPT_CHARACTERS = 2000;
const ROWS_AT_ONCE = 8;

const isBulky = (text: string): boolean => text.length > KEPT_CHARACTERS + 200;
const trimmed = (text: string): string =>
  clipMiddle(text, KEPT_CHARACTERS, () => "[The middle was not kept for this long.]");

function batchOf<Table extends "jobs" | "entries" | "mail", Row>(
  rows: SelectQueryBuilder<Tables, Table, Row>,
  after: number,
  cutoff: Date,
) {
  return rows.where(sql<boolean>`seq > ${after} and at < ${cutoff}`).orderBy(sql`seq`).limit(ROWS_AT_ONCE).execute();
}

export async function trimJobs(tx: Tx, after: number, cutoff: Date): Promise<number | undefined> {
  const { db } = tx;
  const rows = await batchOf(db.selectFrom("jobs").selectAll(), after, cutoff);
  for (const { id, output, task, state } of rows) {
    if (state === "ended" && task.kind === "write" && isBulky(task.content))
      await db
        .updateTable("jobs")
        .set({ task: { ...task, content: trimmed(task.content) } })
        .where("id", "=", id)
        .execute();
    if (!isBulky(output)) continue;
    await db
      .updateTable("jobs")
      .set({ output: trimmed(output) })
      .where("id", "=", id)
      .execute();
    if (task.kind === "command") await markChanged(tx, [id]);
  }
  return rows.at(-1)?.seq;
}

export async function trimEntries({ db }: Tx, after: number, cutoff: Date): Promise<number | undefined> {
  const originals = db.selectFrom("entries").select(["seq", "body"]).where("checkpoint", "=", false);
  const rows = await batchOf(originals, after, cutoff);
  for (const { seq, body } of rows) {
    const isOutput =
      body.kind === "result" || (body.kind === "mail" && ["result", "context", "trouble"].includes(body.mail));
    if (isOutput && isBulky(body.text))
      await db
        .updateTable("entries")
        .set({ body: { ...body, text: trimmed(body.text) } })
        .where("seq", "=", seq)
        .execute();
  }
  return rows.at(-1)?.seq;
}

export async function trimMail({ db }: Tx, after: number, cutoff: Date): Promise<number | undefined> {
  const rows = await batchOf(db.selectFrom("mail").selectAll(), after, cutoff);
  for (const { seq, kind, state, text } of rows) {
    if ((kind === "result" || kind === "trouble") && state !== "waiting" && isBulky(text))
      await db
        .updateTable("mail")
        .set({ text: trimmed(text) })
        .where("seq", "=", seq)
        .execute();
  }
  return rows.at(-1)?.seq;
}

/** A checkpoint only copies entries, so one that a later one has replaced for a day holds nothing. */
export function oldCheckpoints({ db }: Tx, now: Date) {
  const isReplaced = sql<boolean>`exists (select from entries later where later.checkpoint and later.agent = entries.agent
    and later.audience = entries.audience and later.seq > entries.seq and later.at < ${new Date(+now - DAY_MS)})`;
  return db.selectFrom("entries").select("seq").where("checkpoint", "=", true).where(isReplaced).execute();
}

export async function dropCheckpoint({ db }: Tx, seq: number): Promise<void> {
  await db.deleteFrom("entries").where("seq", "=", seq).execute();
}
