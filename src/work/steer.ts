import { post } from "../agent/mailbox.ts";
import type { Mail } from "../core/agents.ts";
import type { Person } from "../core/authority.ts";
import type { ReportId } from "../core/ids.ts";
import { isId } from "../core/ids.ts";
import type { Decision } from "../core/messages.ts";
import { paragraphs } from "../core/text.ts";
import type { Round, Work } from "../core/work.ts";
import { labelOf } from "../core/work.ts";
import { workOfDecision } from "../decisions/decisions.ts";
import type { Tx } from "../store/store.ts";
import { gather, notify } from "./hooks.ts";
import { requireUnmerged } from "./items.ts";
import { kindOf } from "./kinds.ts";
import { askersOf } from "./same-questions.ts";
import { applyToWork, setRepairs, setRound } from "./writer.ts";

export const CORRECTION = "A new message about your task. Where it differs from the brief, it wins:";

export interface Steering {
  text: string;
  /** How the Worker is to handle it. They are no part of the task, so no Reviewer gets them. */
  instructions?: string;
  source?: Mail["source"];
  /** It comes from a subscription, and the answer goes back there. */
  round?: Round | null;
  /** Code passes it on as a person typed it, with no model in between. */
  isTyped?: boolean;
  /** It is no person's word, so it does not outrank the brief. */
  isInformation?: boolean;
}

/** The Worker hears it at once. It answers any open question, and reopens work that has finished. */
export async function steerWork(
  tx: Tx,
  work: Work,
  { text, instructions, source = null, round = null, isTyped, isInformation }: Steering,
): Promise<void> {
  requireUnmerged(work);
  for (const other of source !== null && source === work.question ? await askersOf(tx, work.question) : []) {
    await steerWork(tx, other, { text, source: other.question, isTyped });
  }
  await kindOf(tx, work).onWanted?.(tx, work);
  const notes = await gather(tx, (hooks) => hooks.beforeCorrection?.(tx, work));
  const mail = { agent: work.worker, audience: work.origin.audience };
  const kind = isInformation || (source === null && round?.kind === "repair") ? "trouble" : "correction";
  await post(tx, { ...mail, kind, source, text, isTyped, urgency: "interrupt" });
  const how = paragraphs(instructions, ...notes);
  if (how) await post(tx, { ...mail, kind: "instructions", text: how, urgency: "ride" });
  await setRound(tx, work, round);
  if (source && isId("evt", source)) await setRepairs(tx, work, 0);
  // A comment on a pull request is about the change. Whoever wrote it gets the answer, and sees if nothing has changed.
  const changesTask = kind === "correction" && round?.kind !== "comment";
  const keepsRevision = (await kindOf(tx, work).onCorrection?.(tx, work, source, changesTask)) ?? false;
  await applyToWork(tx, work, { type: "corrected", keepsRevision });
}

/** Passes on what a person has typed at the work itself, or the answer to its `question`. Returns a line that says so. */
export async function passOnWords(
  tx: Tx,
  work: Work,
  by: Person,
  words: string,
  question: ReportId | null = null,
): Promise<string> {
  await notify(tx, (hooks) => hooks.onSteeredBy?.(tx, work, by, words));
  const text = `The person ${question ? "answers" : "says"}: ${words}`;
  await steerWork(tx, work, { text, source: question, isTyped: true });
  return `Passed on to ${labelOf(work)}.`;
}

/** An `onWords`: anything but a plain word is a change of mind, and the go is still to come. */
export async function takeAsCorrection(tx: Tx, decision: Decision, words: string, by: Person): Promise<string> {
  return passOnWords(tx, await workOfDecision(tx, decision), by, words);
}
