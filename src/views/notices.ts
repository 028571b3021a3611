import { WHAT_A_GO_IS } from "../changes/briefing.ts";
import type { NoticeView } from "../core/api/shapes.ts";
import { personBehind, privateTo, type Reader } from "../core/authority.ts";
import type { Decision, Notice } from "../core/messages.ts";
import { clip } from "../core/text.ts";
import { MERGE } from "../decisions/choices.ts";
import { howToAnswer } from "../decisions/decisions.ts";
import { linked, linkedFoldMark, pageOf } from "../notices/links.ts";
import { isAmong, saidTo } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";

const QUOTED_CHARACTERS = 500;

export async function viewsOfNotices(
  tx: Tx,
  notices: (Notice & { at: Date })[],
  reader: Reader,
  consoleUrl: string,
): Promise<NoticeView[]> {
  const ids = notices.flatMap(({ decision }) => decision ?? []);
  const asked =
    ids.length > 0 ? await tx.db.selectFrom("decisions").selectAll().where(isAmong("id", ids)).execute() : [];
  const decisions = new Map<string | null, Decision>(asked.map((decision) => [decision.id, decision]));
  const answered = await messagesAnsweredBy(tx, notices, reader);
  return notices.map((notice) => ({
    ...viewOfNotice(notice, decisions.get(notice.decision), consoleUrl),
    answers: answered.get(notice.replyTo),
    to: notice.person && notice.person !== personBehind(reader) ? notice.person : undefined,
  }));
}

/** A conversation shows a person's own private messages. An answer to any other makes no sense without its question. */
async function messagesAnsweredBy(
  { db }: Tx,
  notices: Notice[],
  reader: Reader,
): Promise<Map<string | null, NoticeView["answers"]>> {
  const ids = notices.flatMap(({ replyTo }) => replyTo ?? []);
  if (ids.length === 0) return new Map();
  const messages = await db
    .selectFrom("events")
    .select(["id", "senderName", "text"])
    .where(isAmong("id", ids))
    .where(saidTo(reader))
    .where("audience", "<>", privateTo({ id: personBehind(reader) ?? "" }))
    .where("kind", "in", ["message", "review", "edit"])
    .where("tainted", "=", false)
    .where("text", "<>", "")
    .execute();
  return new Map(
    messages.map(({ id, senderName, text }) => [id, { sender: senderName, text: clip(text, QUOTED_CHARACTERS) }]),
  );
}

function viewOfNotice(notice: Notice & { at: Date }, asks: Decision | undefined, consoleUrl: string): NoticeView {
  const { id, kind, details, address, replyTo, work, works, decision, at } = notice;
  return {
    id,
    kind,
    text: linked(notice, consoleUrl),
    details: details ?? undefined,
    foldMark: details ? linkedFoldMark(id, consoleUrl) : undefined,
    typingHints: asks && !asks.isQuestion ? hintsFor(asks) : undefined,
    url: pageOf(notice, consoleUrl),
    channel: address.channel,
    room: address.room,
    replyTo: replyTo ?? undefined,
    work: work ?? undefined,
    works: works ?? undefined,
    decision: decision ?? undefined,
    at: at.toISOString(),
  };
}

/** A decision gains the option `merge` with its commit, so an earlier notice lacks it. */
function hintsFor(decision: Decision): string[] {
  const earlier = { ...decision, options: decision.options.filter((option) => option !== MERGE) };
  return [...new Set([WHAT_A_GO_IS, howToAnswer(decision), howToAnswer(earlier)])];
}
