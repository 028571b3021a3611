// What a pull request has set going is answered there, with no Router. Those who may not hear the Worker get a line from code.

import { mayRead, type Origin } from "../core/authority.ts";
import { describeChecks } from "../core/change-wording.ts";
import type { EventId } from "../core/ids.ts";
import { clip, oneLine, paragraphs, shortCommit } from "../core/text.ts";
import { labelOf, type Report, type Round, recipientOf, type Work } from "../core/work.ts";
import { postNotice } from "../notices/notices.ts";
import { getEvent } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision } from "../store/work.ts";
import { type Thread, threadsOf } from "./replies.ts";
import { saysNothing } from "./silence.ts";
import { setRound } from "./writer.ts";

const LONGEST_QUOTE = 300;
const GONE_ELSEWHERE = "This work was asked for elsewhere, so the answer has gone there.";
const NO_REPLY = "I have no answer to this comment in particular, so it stays open.";

export function answerRound(tx: Tx, work: Work, round: Round, report: Report): Promise<void> {
  return answer(tx, work, round, report, threadsOf(round, work));
}

/** Its Worker has found nothing to do. Talk below an answer, such as thanks, is owed no other. */
export function endQuietRound(tx: Tx, work: Work, round: Round, report: Report): Promise<void> {
  const threads = threadsOf(round, work).filter(({ text, isNew }) => text || isNew);
  if (threads.length === 0 && !round.replies) return setRound(tx, work, null);
  return answer(tx, work, round, report, threads);
}

async function answer(tx: Tx, work: Work, round: Round, report: Report, threads: Thread[]): Promise<void> {
  const { kind, at, head, replies = [] } = round;
  const { delivered } = work.change;
  const pushed = delivered && delivered.head !== head ? `Pushed ${shortCommit(delivered.head)}.` : undefined;
  const mayHear = mayRead(at.audience, work.audience);
  const revision = pushed && mayHear && (await currentRevision(tx, work));
  const facts = revision ? `${pushed} ${describeChecks(revision.checks)}` : pushed;
  const text = saysNothing(report) ? "" : report.text;
  const toReview = replies.find(({ to }) => to === undefined)?.text;
  const say = async (event: EventId | undefined, body: string, closing?: string, resolves = false): Promise<void> => {
    const to = { ...at, event };
    if (body || closing) await postNotice(tx, { kind: "answer", to, work: work.id, lead: "", body, closing, resolves });
  };
  await setRound(tx, work, null);

  // Without replies, the report itself answers a round's only thread.
  const isForOneThread = threads.length === 1 && replies.length === 0 && kind === "comment" && !round.hasPlainComment;
  for (const { event, text: reply, resolves } of threads) {
    const words = reply || (isForOneThread ? text : "");
    const closing = resolves || isForOneThread ? facts : undefined;
    await say(
      event,
      mayHear ? words || NO_REPLY : resolves ? "" : words ? GONE_ELSEWHERE : NO_REPLY,
      closing,
      resolves,
    );
  }

  const isReportOwed = threads.length === 0 || round.hasPlainComment || (replies.length === 0 && !isForOneThread);
  const general = paragraphs(isReportOwed && text, toReview);
  // An answer to a line comment would go into its thread.
  const event = round.onLines?.some(({ id }) => id === at.event) ? undefined : at.event;
  if (mayHear && (general || threads.length === 0)) await say(event, general, facts);
  // Only a comment is owed an answer. The forge itself shows what a repair has pushed.
  if (!mayHear && kind === "comment" && (threads.length === 0 || round.hasPlainComment || toReview))
    await say(event, pushed ?? `Nothing was changed. ${GONE_ELSEWHERE}`);

  const unheard = mayHear ? [] : replies;
  // A repair that worked is worth nobody's attention.
  if (unheard.length === 0 && (kind === "repair" ? pushed : mayHear || !(text || pushed))) return;
  const to = recipientOf(work);
  const outcome = pushed
    ? "was updated after a comment"
    : kind === "repair"
      ? "changed nothing for the failed check or conflict"
      : "has an answer to a comment";
  const quoted: string[] = [];
  for (const reply of unheard) {
    const comment = round.onLines?.find(({ id }) => id === reply.to);
    quoted.push(paragraphs(await quoteFor(tx, to, comment?.id), reply.text));
  }
  await postNotice(tx, {
    kind: "answer",
    to,
    work: work.id,
    lead: paragraphs(
      `${labelOf(work)} ${outcome} on ${work.change.pull?.url}`,
      quoted.length === 0 && (await quoteFor(tx, to, at.event)),
    ),
    body: paragraphs(text, ...quoted),
    closing: pushed && report.facts,
  });
}

async function quoteFor(tx: Tx, { audience }: Origin, id: EventId | undefined): Promise<string | undefined> {
  const comment = id && (await getEvent(tx, id));
  if (!comment?.text || comment.tainted || !mayRead(audience, comment.audience)) return undefined;
  return `> ${comment.senderName}: ${clip(oneLine(comment.text), LONGEST_QUOTE)}`;
}
