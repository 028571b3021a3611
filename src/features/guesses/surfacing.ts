// A finished guess becomes one message, or nothing.

import { giveGo } from "../../changes/delivery.ts";
import { showDiff, withResult } from "../../changes/diff.ts";
import { describeChecks } from "../../changes/facts.ts";
import type { Checked } from "../../changes/go-decision.ts";
import { matterOf } from "../../changes/go-decision.ts";
import type { HeldAction } from "../../core/guesses.ts";
import { isEmail } from "../../core/messages.ts";
import { clip, fenced, lines, oneLine, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { labelOf } from "../../core/work.ts";
import { about, GO_OR_NO, openDecision, putToPerson } from "../../decisions/decisions.ts";
import { allRules, rulesFor } from "../../decisions/standing-rules.ts";
import { preview } from "../../notices/density.ts";
import { postNotice } from "../../notices/notices.ts";
import { getEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { followPerson } from "../../work/addressing.ts";
import { endWork } from "../../work/ending.ts";
import { moveTo, updateWork } from "../../work/items.ts";
import { saysNothing } from "../../work/silence.ts";
import { logUseOfRule } from "../governance/approvals.ts";
import { dropGuess } from "./dropping.ts";
import { settleGuess, updateGuess } from "./marks.ts";
import { objectionToFix } from "./worth.ts";

const FAILURE_SHOWN = 300;

/** Once its `done` or `answer` has been accepted. */
export async function concludeGuess(tx: Tx, work: Work, result: string, mostLines: number): Promise<void> {
  const { submission, guess } = work;
  if (!submission || !guess) return;
  await updateGuess(tx, work, { readyAt: Date.now() });
  await followPerson(tx, work);
  if (guess.policy !== "fix-a-bug") return concludeThinking(tx, work, result);
  const objection = objectionToFix(submission, mostLines);
  if (objection)
    return dropGuess(tx, work, "unproven", paragraphs(result, `It was not offered, because ${objection}.`));

  await updateGuess(tx, work, { surfacedAt: Date.now() });
  // A go shows the team its brief, which until now was somebody's own words.
  await updateWork(tx, work, { title: work.description?.title ?? work.title, brief: result });
  const isFitToOpen = work.description !== null || !work.repo?.forge;
  if (isFitToOpen && rulesFor(work, await allRules(tx)).some(({ room }) => room === guess.room))
    return logUseOfRule(tx, work).then(() => giveGo(tx, work, undefined));
  await moveTo(tx, work, "waiting", "go");
  await offerFix(tx, { ...work, submission });
}

/** The go is on that one commit, so "go all" passes it by. */
async function offerFix(tx: Tx, work: Checked): Promise<void> {
  const { submission, guess, repo, tainted } = work;
  const failure = guess?.reproduction?.output ?? "";
  const source = await getEvent(tx, work.origin.event);
  const form = repo?.forge ? "a pull request" : "a branch";
  const lead = lines(
    `A fix is ready, unasked: ${labelOf(work)}. Deliver it as ${form}?`,
    source.audience !== work.origin.audience && `The bug was reported in ${source.url ?? source.id}.`,
    `${describeChecks(submission.checks)} Without the fix:`,
    fenced(failure.length > FAILURE_SHOWN ? `…${failure.slice(-FAILURE_SHOWN)}` : failure),
    fenced(submission.stat),
  );
  // The pull request's words repeat the result. They matter where an outsider or a private message is behind them.
  const matter = tainted || source.audience !== "team" ? matterOf(work) : showDiff(submission.diff);
  const decision = await openDecision(tx, {
    ...about(work),
    number: work.number,
    subject: { kind: "delivery", commit: submission.commit },
    text: paragraphs(lead, preview(matter)),
    options: tainted ? GO_OR_NO : ["go", "always", "no"],
  });
  const rule = `The owner can also say "always ${work.number}": proven fixes for reports from there then become ${form} at once.`;
  const closing = lines(`Say "go ${work.number}" or "no ${work.number}".`, !tainted && rule);
  await putToPerson(tx, decision, work.origin, { ...withResult(lead, work.result, matter), closing });
}

async function concludeThinking(tx: Tx, work: Work, result: string): Promise<void> {
  if (saysNothing({ kind: "answer", text: result })) return dropGuess(tx, work, "unproven", "It found nothing to say.");
  const held = work.guess?.action ?? (await answerInChat(tx, work, result));
  if (!held && work.guess?.policy === "draft-an-answer") return dropGuess(tx, work, "unproven", result);

  await endWork(tx, work, { kind: "answer", text: result });
  await updateGuess(tx, work, { surfacedAt: Date.now() });
  if (!held) {
    await settleGuess(tx, work, "told");
    return postNotice(tx, { kind: "answer", to: work.origin, work: work.id, lead: `${work.title}:`, body: result });
  }
  const { words, ...proposal } = held;
  const sentence = /[.?!…。？！]$/.test(work.title) ? work.title : `${work.title}.`;
  const lead = paragraphs(`${sentence} Shall I ${proposal.what}?`, words !== result && clip(oneLine(result), 1000));
  const body = words && fenced(words);
  const decision = await openDecision(tx, {
    ...about(work),
    number: work.number,
    subject: { kind: "deed", ...proposal },
    text: paragraphs(lead, body),
    options: GO_OR_NO,
  });
  await putToPerson(tx, decision, work.origin, { lead, body, tainted: true });
}

/** To a question in a room, the Worker's answer is itself the draft. */
async function answerInChat(tx: Tx, { id, guess, origin }: Work, text: string): Promise<HeldAction | undefined> {
  const { address } = await getEvent(tx, origin.event);
  if (guess?.policy !== "draft-an-answer" || isEmail(address)) return undefined;
  return { action: { kind: "comment", address, text }, what: "post this answer there", origin, work: id, words: text };
}
