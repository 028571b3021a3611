// What an edit does to a post: it takes buttons away, and adds lines below. It never shows or offers another commit,
// so an answer to a post stays an answer to what the post showed when it was sent. Pure.

import { hash } from "node:crypto";
import { describeState } from "../core/api/describe.ts";
import { mayRead } from "../core/authority.ts";
import type { MergeState } from "../core/landing.ts";
import type { Decision, LivePost } from "../core/messages.ts";
import { clip, lines, oneLine, paragraphs } from "../core/text.ts";
import { isOpen, labelOf, type Work } from "../core/work.ts";
import type { Unsent } from "./due.ts";

const MOST_TASKS = 12;
const MOST_NOTES = 3;
const LONGEST_NOTE = 300;

type Task = Pick<Work, "id" | "number" | "title" | "state" | "waitingOn" | "plan" | "audience"> & {
  /** Given once it has a change that can be merged. */
  merge?: MergeState;
  isDropped: boolean;
};

export interface Standing {
  post: LivePost;
  notices: Unsent[];
  notes: Unsent[];
  decisions: Pick<Decision, "id" | "number" | "state" | "answer" | "isQuestion" | "commit">[];
  /** Those of its briefings, and the tasks of a plan among them. */
  works: Task[];
}

export interface Postscript {
  /** Those that are to lose their buttons no longer ask. */
  notices: Unsent[];
  text: string;
  /** Differs from the post's `shown` if it has to be edited. */
  shown: string;
  isSettled: boolean;
}

export function postscriptOf({ post, notices, notes, decisions, works }: Standing): Postscript {
  // A go in advance is no longer offered once there is a commit to look at.
  const isOutrun = ({ kind, decision, commit }: Unsent): boolean =>
    kind === "acceptance" && decisions.some((each) => each.id === decision && each.commit !== commit);
  const closed = decisions.filter(({ state }) => state !== "open");
  const outrun = notices.filter(isOutrun);
  const isAsSent =
    post.shown === "" &&
    closed.length + outrun.length + notes.length === 0 &&
    works.every(({ state, plan }) => !plan && (state === "queued" || state === "running"));
  const states = works.map((work) => `${work.id} ${describeTask(work)}`);
  const facts = [closed, outrun, notes].map((some) => some.map(({ id }) => id).sort());
  const readable = works.filter(
    ({ id, audience }) => post.works.includes(id) || notices.every((notice) => mayRead(notice.audience, audience)),
  );
  return {
    notices: notices.map((notice) => (isOutrun(notice) ? { ...notice, asks: undefined } : notice)),
    text: paragraphs(
      lines(...notes.slice(-MOST_NOTES).map(({ text }) => clip(oneLine(text), LONGEST_NOTE))),
      works.length === 0 &&
        notes.length === 0 &&
        lines(...closed.map((decision) => describeOutcome(decision, notices))),
      describeWorks(readable, post),
    ),
    shown: isAsSent ? "" : hash("sha256", JSON.stringify([facts, states]), "base64url"),
    isSettled:
      closed.length === decisions.length &&
      !works.some(({ state, merge }) => isOpen({ state }) || (merge && merge !== "merged")),
  };
}

/** The words that answer a question may have been said to fewer readers. */
function describeOutcome(decision: Standing["decisions"][number], notices: Unsent[]): string {
  const { id, number, state, answer, isQuestion, commit } = decision;
  if (commit && !notices.some((notice) => notice.decision === id && notice.commit?.includes(commit)))
    return "**A later commit has replaced this.**";
  if (state === "withdrawn")
    return isQuestion ? "**This needs no answer any more.**" : `**Decision ${number} is withdrawn.**`;
  return isQuestion ? "**Answered.**" : `**Answered: ${answer} ${number}.**`;
}

/** A reader takes "done" to mean that the change is in. */
function describeTask(task: Task): string {
  const { state, merge, isDropped } = task;
  if (merge === "merged") return "merged";
  if (state !== "done") return describeState(task);
  if (isDropped) return "dropped, and not merged";
  if (merge === "queued") return "queued for merging";
  return merge ? "delivered, but not merged yet" : state;
}

/** The briefing has named its own work, whose title may since have been changed in private. */
function describeWorks(works: Task[], post: LivePost): string {
  const [only] = works;
  if (!only) return "";
  if (works.length === 1) return `**Now:** ${describeTask(only)}.`;
  const nameOf = (work: Task): string => (post.works.includes(work.id) ? `#${work.number}` : labelOf(work));
  const rest = Map.groupBy(works.slice(MOST_TASKS), describeTask);
  return lines(
    "**Now:**",
    ...works.slice(0, MOST_TASKS).map((work) => `- ${nameOf(work)}: ${describeTask(work)}`),
    ...[...rest].map(([state, some]) => `- ${some.length} more: ${state}`),
  );
}
