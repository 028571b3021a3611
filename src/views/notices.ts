import { WHAT_A_GO_IS } from "../changes/briefing.ts";
import type { NoticeView } from "../core/api/shapes.ts";
import type { Decision, Notice } from "../core/messages.ts";
import { MERGE } from "../decisions/choices.ts";
import { howToAnswer } from "../decisions/decisions.ts";
import { linked, linkedFoldMark, pageOf } from "../notices/links.ts";
import { isAmong } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";

export async function viewsOfNotices(
  { db }: Tx,
  notices: (Notice & { at: Date })[],
  consoleUrl: string,
): Promise<NoticeView[]> {
  const ids = notices.flatMap(({ decision }) => decision ?? []);
  const asked = ids.length > 0 ? await db.selectFrom("decisions").selectAll().where(isAmong("id", ids)).execute() : [];
  const decisions = new Map<string | null, Decision>(asked.map((decision) => [decision.id, decision]));
  return notices.map((notice) => viewOfNotice(notice, decisions.get(notice.decision), consoleUrl));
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
