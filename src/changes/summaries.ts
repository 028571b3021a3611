// One notice tells what has become of the work of a message or a plan, once nothing of it moves by itself any more.

import { describeState } from "../core/api/describe.ts";
import { mayRead } from "../core/authority.ts";
import { hasEnded, type Revision } from "../core/changes.ts";
import { clip, count, lines, listed, oneLine, paragraphs } from "../core/text.ts";
import { isOpen, labelOf, numbersOf, type Report, recipientOf, type Work } from "../core/work.ts";
import { markAsked, openDecisions } from "../decisions/decisions.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision, selectWork } from "../store/work.ts";
import { isAnyMoving, waitsForPerson } from "../work/groups.ts";
import { workHooks } from "../work/hooks.ts";
import { Stacks } from "../work/stacks.ts";
import { setUntold } from "../work/writer.ts";
import { reasonsToLook } from "./facts.ts";
import { refreshGo } from "./go-decision.ts";
import { noteOnLibraries } from "./libraries.ts";
import { objectionToAll, objectionToMerge } from "./mergers.ts";

/** Work that waits for a person holds up the summary for so long, since they may be about to answer. */
const PATIENCE_MS = 10 * 60_000;
/** With more than these, a line has no room for its Worker's words. */
const MOST_WITH_RESULTS = 8;

const HEADINGS = {
  ready: "Ready, and passing the check",
  look: "Needs a look",
  delivered: "Delivered, and passing the check",
  answered: "Answered",
  left: "Left",
  waiting: "Waiting",
};

interface Line {
  work: Work;
  under: keyof typeof HEADINGS;
  text: string;
  /** All that a notice of its own would have said. */
  whole?: string;
  /** The revision that it shows as ready. */
  revision?: Revision;
}

/** Returns when it is next due, if nothing will signal that. */
export async function sendSummaries(tx: Tx): Promise<Date | undefined> {
  const untold = tx.db.selectFrom("work").select("group").where("untoldSince", "is not", null);
  const moving = tx.db.selectFrom("work").select("group").where("state", "in", ["queued", "running"]);
  const items = await selectWork(tx)
    .where("group", "in", untold)
    .where("group", "not in", moving)
    .orderBy("seq")
    .execute();
  const dueAts: number[] = [];
  for (const group of Map.groupBy(items, ({ group }) => group).values()) {
    if ((await isAnyMoving(tx, group)) || (await goesOnFirst(tx, group))) continue;
    const since = Math.max(...group.map(({ untoldSince }) => untoldSince?.getTime() ?? 0));
    if (group.some(waitsForPerson) && Date.now() < since + PATIENCE_MS) dueAts.push(since + PATIENCE_MS);
    else await summarise(tx, group);
  }
  return dueAts.length > 0 ? new Date(Math.min(...dueAts)) : undefined;
}

async function goesOnFirst(tx: Tx, group: Work[]): Promise<boolean> {
  const plan = planAmong(group);
  for (const hooks of workHooks.in(tx)) if (plan && (await hooks.beforeSummary?.(tx, plan))) return true;
  return false;
}

function planAmong(group: Work[]): Work | undefined {
  return group.find(({ id }) => id === group.at(-1)?.plan);
}

async function summarise(tx: Tx, group: Work[]): Promise<void> {
  const plan = planAmong(group);
  const stacks = await Stacks.under(
    tx,
    group,
    group.flatMap(({ after }) => after),
  );
  const told = group.filter((work) => work.untoldSince || (work !== plan && isOpen(work) && work.waitingOn !== "go"));
  const all: Line[] = [];
  for (const work of told) {
    await refreshGo(tx, work);
    if (work.change.status.name !== "merged")
      all.push(await lineOn(tx, work, stacks, told.length <= MOST_WITH_RESULTS));
    await setUntold(tx, work, false);
  }
  // Public work that the team has steered answers there from then on.
  for (const [audience, some] of Map.groupBy(all, ({ work }) => work.origin.audience))
    if (some.some(({ under }) => under !== "waiting"))
      await post(tx, some, plan && mayRead(audience, plan.audience, plan.origin) ? plan : undefined);
}

async function post(tx: Tx, all: Line[], plan: Work | undefined): Promise<void> {
  const works = all.map(({ work }) => work);
  const sections = Object.entries(HEADINGS).flatMap(([under, heading]) => {
    const some = all.filter((line) => line.under === under);
    return some.length > 0 ? { under, heading, some } : [];
  });
  const tally = sections
    .map(({ under, some }) => `${some.length} ${under === "look" ? "to look at" : under}`)
    .join(", ");
  const speaker = works.findLast(({ heardAt }) => heardAt) ?? plan ?? (works[0] as Work);
  await postNotice(tx, {
    kind:
      all.some(({ work }) => work.state === "failed") && all.every(({ revision }) => !revision) ? "failure" : "answer",
    to: recipientOf(speaker.origin.audience === works[0]?.origin.audience ? speaker : (works[0] as Work)),
    work: plan?.id,
    works: works.map(({ id }) => id),
    commits: all.flatMap(({ revision }) => revision?.commit ?? []),
    tainted: works.some(({ tainted }) => tainted),
    lead: paragraphs(
      `${plan ? labelOf(plan) : count(all.length, "task")}: ${tally}.`,
      ...sections.map(({ heading, some }) => lines(`${heading}:`, ...some.map(({ text }) => `- ${text}`))),
    ),
    body: paragraphs(...all.map(({ work, whole }) => whole && lines(`**${labelOf(work)}**`, whole))),
    isBodyFolded: true,
    closing: howToGoOn(all, plan),
  });
}

async function lineOn(tx: Tx, work: Work, stacks: Stacks, hasRoom: boolean): Promise<Line> {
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
  const notes = [
    parents.length > 0 && `on ${numbersOf(parents)}`,
    noteOnLibraries(work, stacks),
    !isOpen(work) && (change.pull?.url ?? `\`${change.delivered?.branch}\``),
  ].filter(Boolean);
  const words = reasons.length > 0 ? `: ${listed(reasons)}.` : hasRoom ? said(firstSentenceOf(result ?? ""), 200) : "";
  return {
    work,
    under: reasons.length > 0 ? "look" : isOpen(work) ? "ready" : "delivered",
    text: `${label}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}${words}`,
    whole: paragraphs(whole, ...offers.map(({ text }) => text)),
    revision,
  };
}

function firstSentenceOf(text: string): string | undefined {
  return new Intl.Segmenter("en", { granularity: "sentence" }).segment(text).containing(0)?.segment;
}

const ENDINGS: Partial<Record<Work["state"], string>> = {
  failed: "failed",
  stopped: "was stopped",
  abandoned: "needs no change",
};

function howToGoOn(all: Line[], plan: Work | undefined): string {
  const shown = all.flatMap(({ work, revision }) =>
    revision ? { work, isPlain: !objectionToAll(work, revision) } : [],
  );
  const mergeable = shown.filter(({ work }) => !objectionToMerge(work, work.origin.person));
  const undelivered = shown.filter(({ work }) => isOpen(work));
  const selectionOf = (items: typeof shown, whole?: number): string => {
    const numbers = items.map(({ work }) => work.number);
    if ((!whole && items.length < 3) || items.some(({ isPlain }) => !isPlain)) return numbers.join(" ");
    return String(whole ?? `${numbers[0]}-${numbers.at(-1)}`);
  };
  const ways = [
    mergeable.length > 0 && `"merge ${selectionOf(mergeable, plan?.number)}" to land them`,
    undelivered.length > 0 && `"go ${selectionOf(undelivered)}" to ${mergeable.length > 0 ? "only " : ""}deliver them`,
  ].filter((way) => way !== false);
  const isAnyLeft = all.some(
    ({ work, under }) => under === "left" && !hasEnded(work.change) && work.state !== "abandoned",
  );
  return lines(
    ways.length > 0 && `Say ${listed(ways, "disjunction")}.`,
    isAnyLeft && 'For what is left, say "resume" or "drop", and its number.',
  );
}

function lastReport({ db }: Tx, { id }: Work): Promise<Pick<Report, "text" | "facts"> | undefined> {
  const reports = db.selectFrom("reports").select(["text", "facts"]).where("work", "=", id);
  return reports.orderBy("seq", "desc").limit(1).executeTakeFirst();
}
