// A report goes to a person: through the Router if it needs judgement, and otherwise in the Worker's own words.

import { post } from "../agent/mailbox.ts";
import { markChanged } from "../context/indexing.ts";
import { batchItem } from "../context/window/inline.ts";
import type { Address } from "../core/authority.ts";
import { mayRead } from "../core/authority.ts";
import { describeChecks, sectionsOf } from "../core/change-wording.ts";
import { newId, type ReportId, ROUTER } from "../core/ids.ts";
import type { NoticeKind } from "../core/messages.ts";
import { isFormal } from "../core/messages.ts";
import { fenced, lines, paragraphs } from "../core/text.ts";
import {
  isOpen,
  labelOf,
  type Report,
  type ReportKind,
  type Round,
  recipientOf,
  topicOfResult,
  type Work,
} from "../core/work.ts";
import { about, openDecision, openOfKind, putToPerson } from "../decisions/decisions.ts";
import { countWords, MAX_REPLY_WORDS } from "../notices/density.ts";
import { postNotice, wasPostedAt } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision, getWork } from "../store/work.ts";
import { leaveToSummary } from "./groups.ts";
import { notify } from "./hooks.ts";
import { kindOf } from "./kinds.ts";
import { workersQuestion } from "./questions.ts";
import { answerRound, endQuietRound } from "./rounds.ts";
import { noteForRouter } from "./router-mail.ts";
import { joinQuestion, joinSameQuestion, orphanedQuestions } from "./same-questions.ts";
import { IF_NOTHING, mayGoUntold, saysNothing } from "./silence.ts";
import { applyToWork } from "./writer.ts";

const AS_NOTICE: Record<ReportKind, { kind: NoticeKind; verb: string }> = {
  progress: { kind: "answer", verb: "reports" },
  question: { kind: "decision", verb: "needs your help" },
  blocked: { kind: "blocked", verb: "is blocked and needs your help" },
  answer: { kind: "answer", verb: "has an answer" },
  done: { kind: "answer", verb: "is done" },
  failed: { kind: "failure", verb: "failed" },
  abandoned: { kind: "abandoned", verb: "needs no change" },
};

export type NewReport = Pick<Report, "kind" | "text"> & Partial<Pick<Report, "facts" | "options">>;

export async function fileReport(tx: Tx, work: Work, fields: NewReport): Promise<void> {
  const report: Report = { id: newId("rpt"), work: work.id, facts: null, options: [], joins: null, ...fields };
  if (work.round?.kind === "comment" && saysNothing(report) && work.change.delivered?.head === work.round.head) {
    await endQuietRound(tx, work, work.round, report);
    return applyToWork(tx, work, { type: "reworded", result: (await lastReportOf(tx, work)) ?? null });
  }
  await tx.db.insertInto("reports").values(report).execute();
  await markChanged(tx, [report.id]);
  const { onFiled } = kindOf(tx, work);
  if (onFiled) return onFiled(tx, work, report);
  await notify(tx, (hooks) => hooks.onReport?.(tx, work, report));
  if (report.kind === "progress" || (saysNothing(report) && mayGoUntold(work, report))) return;
  if (asksForHelp(report)) await applyToWork(tx, work, { type: "asked", question: report.id });
  if (work.round && report.kind === "done") return answerRound(tx, work, work.round, report);
  if (
    asksForHelp(report) ? await joinSameQuestion(tx, work, report) : !isOpen(work) && (await leaveToSummary(tx, work))
  )
    return;
  // An outsider's words must not enter the Router's lasting transcript, and a question on a comment is its author's.
  if (work.tainted || (asksForHelp(report) && reviewerOf(work))) return passOn(tx, report);

  const said = `${report.kind} report on ${work.id} (${labelOf(work)}): ${report.text}`;
  if (!needsJudgement(work, report)) {
    await passOn(tx, report, { text: (await wouldRepeat(tx, work, report)) ? "" : report.text });
    return noteForRouter(tx, work.origin.audience, `[Already told to the person] ${said}`);
  }

  const text = lines(
    said,
    report.options.length > 0 && `Options: ${report.options.join(" | ")}`,
    mayGoUntold(work, report) && IF_NOTHING,
    report.facts && `Added to your reply by code: ${report.facts}`,
  );
  const { audience } = work.origin;
  await post(tx, {
    agent: ROUTER,
    audience,
    kind: "report",
    source: report.id,
    about: [work.id],
    person: work.origin.person.id,
    text: batchItem(report.id, text),
    urgency: "wake",
  });
}

/** The Router shortens a long result, and decides whether that of a recurring job is worth telling. */
function needsJudgement(work: Work, report: Report): boolean {
  if (report.kind !== "done" || work.intent !== "execute") return true;
  return countWords(report.text) > MAX_REPLY_WORDS || mayGoUntold(work, report);
}

/** Its offer in the same chat has shown these words, or the formal account below them will. */
async function wouldRepeat(tx: Tx, work: Work, report: Report): Promise<boolean> {
  const { address } = recipientOf(work);
  if (isFormal(address)) return (await accountOf(tx, work, report, address))?.includes(report.text) ?? false;
  return wasPostedAt(tx, topicOfResult(work, report.text), address);
}

/** The first Worker to ask has gone on without an answer, so the next one's question is put in its place. */
export async function askOrphanedQuestions(tx: Tx): Promise<void> {
  for (const [first, ...others] of Map.groupBy(await orphanedQuestions(tx), ({ joins }) => joins).values()) {
    if (!first) continue;
    for (const other of others) await joinQuestion(tx, other.id, first.id);
    await joinQuestion(tx, first.id, null);
    await passOn(tx, first);
  }
}

export function getReport({ db }: Tx, id: ReportId): Promise<Report> {
  return db.selectFrom("reports").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
}

/** Tells the requester. A question that is still unanswered becomes a decision. */
export async function passOn(tx: Tx, report: Report, wording?: { text: string; details?: string }): Promise<void> {
  const work = await getWork(tx, report.work);
  const { kind, verb } = AS_NOTICE[report.kind];
  const heading = (await isFollowUp(tx, work, report)) ? `${labelOf(work)}, follow-up` : `${labelOf(work)} ${verb}`;
  const words = wording
    ? { lead: wording.text ? `${heading}: ${wording.text}` : `${heading}.`, body: wording.details }
    : { lead: `${heading}:`, body: report.text };
  const to = recipientOf(work);
  const notice = { ...words, to, work: work.id, closing: report.facts };
  if (!asksForHelp(report)) {
    const inFull = report.kind === "done" && isFormal(to.address) && (await accountOf(tx, work, report, to.address));
    const commits = report.kind === "done" && work.change.delivered ? [work.change.delivered.commit] : undefined;
    return postNotice(tx, { kind, ...notice, commits, body: paragraphs(words.body, inFull) });
  }
  if (work.question !== report.id) {
    return wording && postNotice(tx, { ...notice, kind: "answer", lead: `${labelOf(work)}: ${wording.text}` });
  }
  const [asked] = await openOfKind(tx, workersQuestion, work.id);
  const text = wording ? paragraphs(words.lead, words.body) : `${heading}: ${report.text}`;
  const decision =
    asked ??
    (await openDecision(tx, { ...about(work), subject: workersQuestion.subject({}), text, options: report.options }));
  await putToPerson(tx, decision, reviewerOf(work) ?? to, { ...words, kind });
}

async function isFollowUp({ db }: Tx, { id, change }: Work, report: Report): Promise<boolean> {
  if (report.kind !== "done" || !change.delivered) return false;
  const results = db.selectFrom("reports").select("id").where("work", "=", id).where("kind", "=", "done");
  return (await results.orderBy("seq").executeTakeFirst())?.id !== report.id;
}

/** A brief is for its requester's eyes, as an email is. */
async function accountOf(tx: Tx, work: Work, { text }: Report, { channel }: Address): Promise<string | undefined> {
  if (work.change.description) return sectionsOf(work.change.description);
  const revision = channel === "email" && (await currentRevision(tx, work));
  if (!revision) return undefined;
  const changes = revision.stat ? fenced(revision.stat) : text;
  return sectionsOf({ title: "", background: work.brief, changes, verification: describeChecks(revision.checks) });
}

/** Who has commented on its pull request, if they may hear what its Worker says. */
function reviewerOf({ round, audience }: Work): Round["at"] | undefined {
  return round?.kind === "comment" && mayRead(round.at.audience, audience) ? round.at : undefined;
}

export function asksForHelp({ kind }: Pick<Report, "kind">): boolean {
  return kind === "question" || kind === "blocked";
}

export async function lastReportOf({ db }: Tx, { id }: Work): Promise<string | undefined> {
  const query = db.selectFrom("reports").select("text").where("work", "=", id);
  return (await query.orderBy("seq", "desc").limit(1).executeTakeFirst())?.text;
}
