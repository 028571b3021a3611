// Each line comment of a round is answered in its own thread. Only a Worker's word and a push together resolve one.

import type { OnLines } from "../core/channel.ts";
import { Refusal } from "../core/errors.ts";
import type { EventId } from "../core/ids.ts";
import type { Event } from "../core/messages.ts";
import { lines, listed, paragraphs } from "../core/text.ts";
import type { Reply, Round, Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { setRound } from "./writer.ts";

/** A review thread, and what the Worker has said to it. */
export interface Thread {
  /** Its latest comment. */
  event: EventId;
  /** Empty if the Worker has said nothing. */
  text: string;
  /** It began in this round, so it is more than talk below an answer. */
  isNew: boolean;
  resolves: boolean;
}

export function withComment(round: Round | null, work: Work, event: Event, onLines?: OnLines): Round | null {
  if (!round || event.kind === "review") return round;
  if (!onLines?.thread) return { ...round, hasPlainComment: true };
  const head = work.change.delivered?.head ?? null;
  const comment = { id: event.id, thread: onLines.thread, isFirst: onLines.earlier.length === 0, head };
  return { ...round, onLines: [...(round.onLines ?? []), comment] };
}

/** For the mail that brings the comment. Only a round's first explains it all. */
export function howToReply(round: Round | null, { id }: Event): string {
  const index = round?.onLines?.findIndex((comment) => comment.id === id) ?? -1;
  if (index === -1) return "";
  return lines(
    `Answer this line comment in the \`replies\` of that report, with \`to\`: "${id}".`,
    index === 0 &&
      "Each line comment gets a reply of a sentence or two, which is posted in its own thread instead of your report's `text`. Set `fixed` only if your change does all that the comment asks: that resolves the thread once it is pushed. If the review's own text asks for something more, answer that in one reply without `to`. If `done` is refused, your replies are kept, so send again any that is no longer true.",
  );
}

/** A later reply to the same comment replaces the earlier one, and the others stand. */
export async function keepReplies(tx: Tx, work: Work, replies: Reply[]): Promise<void> {
  const { round } = work;
  if (!round?.onLines)
    throw new Refusal("invalid", "No line comment waits for a reply. Say it in `text`, and leave `replies` out.");
  const ids: string[] = round.onLines.map(({ id }) => id);
  const stray = replies.find(({ to }) => to !== undefined && !ids.includes(to));
  if (stray)
    throw new Refusal("invalid", `"${stray.to}" is no line comment that waits for a reply. Use ${listed(ids)}.`);
  const latest = new Map([...(round.replies ?? []), ...replies].map((reply) => [reply.to, reply]));
  await setRound(tx, work, { ...round, replies: [...latest.values()] });
}

export function threadsOf({ onLines = [], replies = [] }: Round, { change }: Work): Thread[] {
  const replyTo = (id: EventId): Reply | undefined => replies.find(({ to }) => to === id);
  const pushed = change.delivered?.head;
  return [...Map.groupBy(onLines, ({ thread }) => thread).values()].map((comments) => ({
    event: comments.reduce((_, later) => later).id,
    text: paragraphs(...comments.map(({ id }) => replyTo(id)?.text)),
    isNew: comments.some(({ isFirst }) => isFirst),
    resolves: comments.every(({ id, head }) => replyTo(id)?.fixed && pushed && pushed !== head),
  }));
}
