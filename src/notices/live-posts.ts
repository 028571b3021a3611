// The records of posts that are rewritten: a briefing, which shows how its work goes on, and whatever puts a decision.

import { sql } from "kysely";
import { mergeStateOf } from "../core/changes.ts";
import { DAY_MS } from "../core/durations.ts";
import type { NoticeId } from "../core/ids.ts";
import { FORGOTTEN, type LivePost, type Notice } from "../core/messages.ts";
import { isOpen, OPEN_STATES } from "../core/work.ts";
import { isAmong } from "../store/filters.ts";
import { isForgetting } from "../store/forgettings.ts";
import type { Tx } from "../store/store.ts";
import type { Standing } from "./postscript.ts";
import { loadNotices } from "./sending.ts";

/** Work that is taken up again within this time shows in its old post. */
const KEPT_FOR_MS = 30 * DAY_MS;

/** In the transaction that records them as sent. A message's text comes first among its posts. */
export async function keepLive(tx: Tx, notices: Notice[], [post]: string[]): Promise<void> {
  const [first] = notices;
  const works = notices.flatMap(({ kind, work, works }) => (kind === "acceptance" ? (work ?? works ?? []) : []));
  if (!first || !post || (works.length === 0 && !notices.some(({ decision }) => decision))) return;
  const ids = notices.map(({ id }) => id);
  await tx.db
    .insertInto("livePosts")
    .values({ notice: first.id, post, notices: ids, works, notes: [], notesShown: 0, shown: "", settledAt: null })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  tx.signal("notices");
}

/** Adds each note to its post, if that is live and has the same readers. Returns those that it took. */
export async function addNotes<Note extends Notice>(tx: Tx, notes: Note[]): Promise<Note[]> {
  const taken: Note[] = [];
  for (const note of notes) {
    const readers = tx.db.selectFrom("notices").select("audience").where("id", "=", note.noteOn);
    const added = await tx.db
      .updateTable("livePosts")
      .set({ notes: sql`notes || to_jsonb(${note.id}::text)`, settledAt: null })
      .where(sql<boolean>`jsonb_exists(notices, ${note.noteOn})`)
      .where(readers, "=", note.audience)
      .returning(["notice", "post"])
      .executeTakeFirst();
    if (!added) continue;
    taken.push(note);
    // The edited post comes back as an event, which has to be erased when the note is forgotten.
    const itsPost = tx.db.selectFrom("posts").where("notice", "=", added.notice).where("post", "=", added.post);
    await tx.db
      .insertInto("posts")
      .columns(["channel", "room", "post", "notice"])
      .expression(itsPost.select(["channel", "room", "post", sql`${note.id}::text`.as("notice")]))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  if (taken.length > 0) tx.signal("notices");
  return taken;
}

/** How things stand for each post that may have to change. */
export async function loadStandings(tx: Tx): Promise<Standing[]> {
  if (await isForgetting(tx, "early")) return [];
  const open = sql`array(select id from work where state in (${sql.join(OPEN_STATES.map(sql.lit))}))`;
  const posts = await tx.db
    .selectFrom("livePosts")
    .selectAll()
    .where(sql<boolean>`settled_at is null or jsonb_exists_any(works, ${open})`)
    .execute();
  if (posts.length === 0) return [];
  const noticeIds = posts.flatMap(({ notices, notes }) => [...notices, ...notes]);
  const notices = await loadNotices(tx, isAmong("notices.id", noticeIds));
  const decisionIds = notices.flatMap(({ decision }) => decision ?? []);
  const decisions = await tx.db
    .selectFrom("decisions")
    .select(["id", "number", "state", "answer", "isQuestion", "commit"])
    .where(isAmong("id", decisionIds))
    .execute();
  const workIds = posts.flatMap(({ works }) => works);
  const rows = await tx.db
    .selectFrom("work")
    .innerJoin("changes", "changes.work", "work.id")
    .select(["id", "number", "title", "state", "waitingOn", "plan", "audience"])
    .select(["status", "approvals", "delivered", "target", "fit"])
    .where(({ or }) => or([isAmong("id", workIds), isAmong("plan", workIds)]))
    .orderBy("seq")
    .execute();
  const works = rows.map((row) => ({
    ...row,
    merge: mergeStateOf(row, isOpen(row)),
    isDropped: row.status.name === "dropped",
  }));
  return posts.map((post) => {
    const own = notices.filter(({ id }) => post.notices.includes(id));
    return {
      post,
      notices: own,
      notes: notices.filter(({ id }) => post.notes.includes(id)),
      decisions: decisions.filter(({ id }) => own.some(({ decision }) => decision === id)),
      works: works.filter(({ id, plan }) => post.works.some((each) => each === id || each === plan)),
    };
  });
}

/** A note that has been added meanwhile keeps the post unsettled. */
export async function markShown(
  { db }: Tx,
  { notice, notes }: LivePost,
  shown: string,
  isSettled: boolean,
): Promise<void> {
  const settledAt = sql<Date | null>`case when ${isSettled} and jsonb_array_length(notes) = ${notes.length}
    then ${new Date()}::timestamptz end`;
  await db
    .updateTable("livePosts")
    .set({ shown, notesShown: notes.length, settledAt })
    .where("notice", "=", notice)
    .execute();
  if (isSettled)
    await db
      .deleteFrom("livePosts")
      .where("settledAt", "<", new Date(Date.now() - KEPT_FOR_MS))
      .execute();
}

/** It can no longer be changed, so the notes that it never showed are sent by themselves. */
export async function giveUpPost(tx: Tx, notice: NoticeId): Promise<void> {
  const gone = await tx.db.deleteFrom("livePosts").where("notice", "=", notice).returningAll().executeTakeFirst();
  await tx.db
    .updateTable("notices")
    .set({ state: "pending", noteOn: null, isReceipt: false })
    .where(isAmong("id", gone?.notes.slice(gone.notesShown) ?? []))
    .where("text", "<>", FORGOTTEN)
    .execute();
  tx.signal("notices");
}
