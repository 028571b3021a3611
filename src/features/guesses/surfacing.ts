// A finished guess becomes one message, or nothing.

import { showDiff, withResult } from "../../changes/diff.ts";
import { delivery, giveGo } from "../../changes/go.ts";
import { matterOf } from "../../changes/go-decision.ts";
import { describeChecks, describeFindings } from "../../core/change-wording.ts";
import type { Revision } from "../../core/changes.ts";
import { isEmail } from "../../core/messages.ts";
import { clip, fenced, lines, oneLine, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { labelOf } from "../../core/work.ts";
import { about, GO_OR_NO, openDecision, putToPerson } from "../../decisions/decisions.ts";
import { allRules, ruleKind } from "../../decisions/standing-rules.ts";
import { preview } from "../../notices/density.ts";
import { postNotice } from "../../notices/notices.ts";
import { outsideAction } from "../../permissions/actions.ts";
import { getEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision } from "../../store/work.ts";
import { endWork } from "../../work/ending.ts";
import { notify } from "../../work/hooks.ts";
import { saysNothing } from "../../work/silence.ts";
import { applyToWork, rewordWork } from "../../work/writer.ts";
import { followPerson } from "./addressing.ts";
import { dropGuess } from "./dropping.ts";
import type { Guess, HeldAction } from "./guesses.ts";
import { guessOf, settleGuess, surface, updateGuess } from "./guesses.ts";
import { objectionToFix } from "./worth.ts";

const FAILURE_SHOWN = 300;

/** Proven fixes for what is reported in this room are delivered at once. */
export const provenFixRule = ruleKind<{ room: string }>({
  name: "proven-fix",
  holds: "no-words",
  describe: ({ room }, repo) => `Always deliver proven fixes in ${repo} for what is reported in ${room}`,
});

/** Once its `done` or `answer` has been accepted. */
export async function concludeGuess(tx: Tx, work: Work, result: string, mostLines: number): Promise<void> {
  await applyToWork(tx, work, { type: "finished", result });
  const [revision, guess] = [await currentRevision(tx, work), await guessOf(tx, work)];
  if (!revision) return;
  await updateGuess(tx, work, { readyAt: Date.now() });
  await followPerson(tx, work);
  if (guess.policy !== "fix-a-bug") return concludeThinking(tx, work, guess, result);
  const objection = objectionToFix(revision, mostLines);
  if (objection)
    return dropGuess(tx, work, "unproven", paragraphs(result, `It was not offered, because ${objection}.`));

  await surface(tx, work);
  // A go shows the team its brief, which until now was somebody's own words.
  await rewordWork(tx, work, { title: work.change.description?.title ?? work.title, brief: result });
  const isFitToOpen = work.change.description !== null || !work.repo?.forge;
  const hasRule = provenFixRule.covering(work, await allRules(tx)).some(({ details }) => details.room === guess.room);
  if (isFitToOpen && hasRule) {
    await notify(tx, (hooks) => hooks.onGo?.(tx, work, { how: "rule" }));
    return giveGo(tx, work, { scope: "task" });
  }
  await applyToWork(tx, work, { type: "blocked", on: "go" });
  await offerFix(tx, work, guess, revision);
}

/** The go is on that one commit, so "go all" passes it by. */
async function offerFix(tx: Tx, work: Work, guess: Guess, revision: Revision): Promise<void> {
  const { repo, tainted } = work;
  const failure = guess.reproduction?.output ?? "";
  const source = await getEvent(tx, work.origin.event);
  const form = repo?.forge ? "a pull request" : "a branch";
  const lead = lines(
    `A fix is ready, unasked: ${labelOf(work)}. Deliver it as ${form}?`,
    source.audience !== work.origin.audience && `The bug was reported in ${source.url ?? source.id}.`,
    `${describeChecks(revision.checks)} Without the fix:`,
    fenced(failure.length > FAILURE_SHOWN ? `…${failure.slice(-FAILURE_SHOWN)}` : failure),
    fenced(revision.stat, "diffstat"),
    describeFindings(revision.findings),
  );
  // The pull request's words repeat the result. They matter where an outsider or a private message is behind them.
  const matter =
    tainted || source.audience !== "team" ? matterOf(work, revision) : showDiff(revision.diff, revision.isCut);
  const decision = await openDecision(tx, {
    ...about(work),
    number: work.number,
    subject: delivery.subject({ commit: revision.commit }),
    commit: revision.commit,
    isOptional: true,
    text: paragraphs(lead, preview(matter)),
    options: tainted ? GO_OR_NO : ["go", "always", "no"],
  });
  const rule = `The owner can also say "always ${work.number}": proven fixes for reports from there then become ${form} at once.`;
  const closing = lines(`Say "go ${work.number}" or "no ${work.number}".`, !tainted && rule);
  await putToPerson(tx, decision, work.origin, { ...withResult(lead, work, matter), closing });
}

async function concludeThinking(tx: Tx, work: Work, guess: Guess, result: string): Promise<void> {
  if (saysNothing({ kind: "answer", text: result })) return dropGuess(tx, work, "unproven", "It found nothing to say.");
  const held = guess.action ?? (await answerInChat(tx, work, guess, result));
  if (!held && guess.policy === "draft-an-answer") return dropGuess(tx, work, "unproven", result);

  await endWork(tx, work, { kind: "answer", text: result });
  await surface(tx, work);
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
    subject: outsideAction.subject(proposal),
    isOptional: true,
    text: paragraphs(lead, body),
    options: GO_OR_NO,
  });
  await putToPerson(tx, decision, work.origin, { lead, body, tainted: true });
}

/** To a question in a room, the Worker's answer is itself the draft. */
async function answerInChat(tx: Tx, { id, origin }: Work, guess: Guess, text: string): Promise<HeldAction | undefined> {
  const { address } = await getEvent(tx, origin.event);
  if (guess.policy !== "draft-an-answer" || isEmail(address)) return undefined;
  return { action: { kind: "comment", address, text }, what: "post this answer there", origin, work: id, words: text };
}
