// What a summary says of one work item, and under which heading.

import { describeState } from "../core/api/describe.ts";
import { hasEnded, type Revision } from "../core/changes.ts";
import type { Risk } from "../core/evidence.ts";
import { clip, lines, listed, oneLine, paragraphs } from "../core/text.ts";
import { isOpen, labelOf, numbersOf, type Report, type Work } from "../core/work.ts";
import { markAsked, openDecisions } from "../decisions/decisions.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision } from "../store/work.ts";
import type { Stacks } from "../work/stacks.ts";
import { reasonsToLook } from "./facts.ts";
import { noteOnLibraries } from "./libraries.ts";
import { riskOf } from "./risk.ts";

/** With more than these, a line has no room for its Worker's words, and a routine change has no line. */
export const MOST_IN_FULL = 8;

export const HEADINGS = {
  ready: "Ready, and passing the check",
  look: "Needs a look",
  delivered: "Delivered, and passing the check",
  answered: "Answered",
  left: "Left",
  waiting: "Waiting",
};

const ENDINGS: Partial<Record<Work["state"], string>> = {
  failed: "failed",
  stopped: "was stopped",
  abandoned: "needs no change",
};

export interface Line {
  work: Work;
  under: keyof typeof HEADINGS;
  text: string;
  /** Why it needs a look. They follow its text. */
  reasons?: string[];
  /** It is routine and undelivered, and a merge of it takes nothing along, so its number says enough. */
  needsNoLine?: boolean;
  /** All that a notice of its own would have said. */
  whole?: string;
  /** The revision that it shows as ready. */
  revision?: Revision;
  /** Of that revision. */
  risk?: Risk["level"];
}

/** With `hasRoom`, the line of a plain change quotes its Worker. */
export async function lineOn(tx: Tx, work: Work, stacks: Stacks, hasRoom: boolean): Promise<Line> {
  const { state, waitingOn, result, change } = work;
  const label = labelOf(work);
  const said = (text: string | null | undefined, characters: number): string =>
    text ? `: ${clip(oneLine(text), characters)}` : "";
  const report = isOpen(work) || state === "stopped" ? undefined : await lastReport(tx, work);
  const revision = await currentRevision(tx, work);
  const blockers = [...stacks.get(work.after), ...stacks.before(work)].filter((each) => stacks.isBlocker(each));

  const awaited = [...stacks.awaitedBy(work), ...stacks.before(work).filter((each) => !stacks.isSettled(each))];
  const others = blockers.length > 0 ? blockers : waitingOn === "work" || waitingOn === "stack" ? awaited : [];

  if (isOpen(work) && waitingOn !== "go" && !(waitingOn === "stack" && others.length === 0)) {
    const text = `${label} ${others.length > 0 ? `waits for ${numbersOf(others)}` : `is ${describeState(work)}`}.`;
    return { work, under: blockers.length > 0 ? "left" : "waiting", text };
  }
  const whole = paragraphs(report?.text ?? result, report?.facts);
  if (state === "failed" || state === "stopped" || state === "abandoned" || hasEnded(change)) {
    const how = change.status.name === "dropped" ? "was dropped" : ENDINGS[state];
    return { work, under: "left", text: `${label} ${how}${said(report?.text, 300) || "."}`, whole };
  }
  if (!revision || revision.files.length === 0)
    return { work, under: "answered", text: `${label}${said(report?.text ?? result, 600)}`, whole };

  const offers = (await openDecisions(tx, work.id)).filter(({ commit }) => commit === revision.commit);
  for (const offer of offers) await markAsked(tx, offer);
  const reasons = reasonsToLook(work, revision);
  const parents = stacks.get(change.parents).filter((parent) => parent.change.status.name !== "merged");
  const risk = riskOf(revision, work.tainted).level;
  const notes = [
    risk === "routine" && "routine",
    parents.length > 0 && `on ${numbersOf(parents)}`,
    noteOnLibraries(work, stacks),
    !isOpen(work) && (change.pull?.url ?? `\`${change.delivered?.branch}\``),
  ].filter(Boolean);
  const words = reasons.length === 0 && hasRoom ? said(firstSentenceOf(result ?? ""), 200) : "";
  return {
    work,
    under: reasons.length > 0 ? "look" : isOpen(work) ? "ready" : "delivered",
    text: `${label}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}${words}`,
    reasons,
    needsNoLine: risk === "routine" && reasons.length === 0 && notes.length === 1,
    whole: paragraphs(whole, ...offers.map(({ text }) => text)),
    revision,
    risk,
  };
}

/** What holds for every line is said once. `total` counts the lines of all sections. */
export function sectionOf(heading: string, all: Line[], total: number): string {
  const shared =
    (all.length > 1 && all[0]?.reasons?.filter((reason) => all.every(({ reasons }) => reasons?.includes(reason)))) ||
    [];
  const routine = all.filter(({ needsNoLine }) => needsNoLine && total > MOST_IN_FULL);
  return lines(
    `${heading}${shared.length > 0 ? ` (${listed(shared)})` : ""}:`,
    routine.length > 0 && `- Routine, with nothing to read: ${numbersOf(routine.map(({ work }) => work))}`,
    ...all
      .filter((line) => !routine.includes(line))
      .map(({ text, reasons = [] }) => {
        const own = reasons.filter((reason) => !shared.includes(reason));
        return `- ${text}${own.length > 0 ? `: ${listed(own)}.` : ""}`;
      }),
  );
}

function firstSentenceOf(text: string): string | undefined {
  return new Intl.Segmenter("en", { granularity: "sentence" }).segment(text).containing(0)?.segment;
}

function lastReport({ db }: Tx, { id }: Work): Promise<Pick<Report, "text" | "facts"> | undefined> {
  const reports = db.selectFrom("reports").select(["text", "facts"]).where("work", "=", id);
  return reports.orderBy("seq", "desc").limit(1).executeTakeFirst();
}
