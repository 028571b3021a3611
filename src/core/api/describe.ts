// What is going on, as people read it.

import { type Amount, describePause } from "../amounts.ts";
import { count, dollars, inUnit, lines, listed, paragraphs } from "../text.ts";
import type { WaitingReason } from "../waiting.ts";
import { labelOf, type WorkState } from "../work.ts";
import { describeAwaitedMerges, describeMerge, describeTogether, isAtRest } from "./describe-changes.ts";
import { describeOrder, describeProgress } from "./describe-plans.ts";
import { whatNeedsYou } from "./needs-you.ts";
import type { DecisionView, HostView, Overview, PlanView, WorkView } from "./shapes.ts";

const MOST_LISTED = 50;

const WAITING_FOR: Record<WaitingReason, string> = {
  question: "an answer",
  go: "a go",
  cap: "a higher cap",
  preview: "a go on its briefing",
  work: "other work",
  stack: "the changes that it builds on",
  tasks: "its tasks",
  host: "its host to come back",
  pause: "you to resume it",
  repository: "what its repository needs",
};

export function describeState({ state, waitingOn }: { state: WorkState; waitingOn?: WaitingReason | null }): string {
  return waitingOn ? `waiting for ${WAITING_FOR[waitingOn]}` : state;
}

/** A model with no known price shows in tokens alone. */
export function describeAmount({ usd, tokens }: Amount): string {
  return usd > 0 ? `${dollars(usd)}, ${count(tokens, "token")}` : count(tokens, "token");
}

function describePreparing({ setupSince }: WorkView): string {
  if (!setupSince) return "preparing its workspace";
  const minutes = Math.floor((Date.now() - Date.parse(setupSince)) / 60_000);
  return `waiting for its repository's setup since ${minutes > 0 ? `${count(minutes, "minute")} ago` : "a moment ago"}`;
}

export function describeWork(work: WorkView): string {
  const state = work.isPreparing ? describePreparing(work) : describeState(work);
  const place = work.merge !== "merged" && (work.pullRequest ?? work.branch);
  const facts = [state, describeOrder(work), place && `on ${place}`, describeMerge(work)].filter(Boolean).join(", ");
  const line = `${labelOf(work)}: ${facts} (${describeAmount(work.spent)})`;
  return work.changesRequested ? `${line}. ${work.changesRequested}` : line;
}

export function describeHost({ name, kind, state, since, person, isLead, repos, openWork }: HostView): string {
  const what = kind === "device" ? `${person}'s device` : isLead ? "the leading node" : "node";
  const how =
    state === "present" || state === "draining"
      ? state
      : `${state} since ${new Date(since).toLocaleString("sv").slice(0, 16)}`;
  return [`${name} (${what}): ${how}`, repos.length > 0 && `lends ${listed(repos)}`, count(openWork, "open task")]
    .filter(Boolean)
    .join(", ");
}

/** One line, and `isUnfolded`, one more for each task. */
export function describePlan(plan: PlanView, isUnfolded: boolean): string {
  const state = plan.waitingOn === "tasks" || plan.state === "done" ? "" : `${describeState(plan)}, `;
  return lines(
    `${labelOf(plan)}: ${state}${describeProgress(plan.tasks)} (${describeAmount(plan.spent)})`,
    ...(isUnfolded ? plan.tasks.map((task) => `  - ${describeWork(task)}`) : []),
  );
}

function describeDecision({ number, headline }: DecisionView): string {
  return `- ${number}: ${headline}`;
}

export function describeOverview(overview: Overview): string {
  const { plans, changes, today } = overview;
  const isApart = ({ id, plan }: WorkView): boolean => !plans.some((each) => each.id === (plan ?? id));
  const [work, failed] = [overview.work.filter(isApart), overview.failed.filter(isApart)];
  const tasks = new Set(plans.flatMap((plan) => plan.tasks.map(({ id }) => id)));
  const needs = whatNeedsYou(overview);
  const merges = needs.flatMap((need) => (need.kind === "merges" ? `- ${describeAwaitedMerges(need.changes)}` : []));
  const decisions = needs
    .flatMap((need) => (need.kind === "decision" ? need.decision : []))
    .filter(({ kind, work }) => kind !== "delivery" || !work || !tasks.has(work));
  const ofOthers = overview.decisions.filter(({ isOthers, canWait }) => isOthers && !canWait);
  const mayRaise = decisions.some(({ kind, work }) => kind === "cap" && !work);
  const finished = changes.filter(isAtRest).filter(isApart);
  const latestOf = (items: WorkView[]): string[] => [
    ...items.slice(-MOST_LISTED).map((item) => `- ${describeWork(item)}`),
    ...(items.length > MOST_LISTED ? [`- and ${items.length - MOST_LISTED} earlier`] : []),
  ];
  return paragraphs(
    today.pausedAt && describePause(inUnit(today.limit, today.pausedAt), mayRaise),
    plans.length > 0 &&
      lines(
        'Plans (say "status" and a number to see the tasks of that plan):',
        ...plans.map((plan) => `- ${describePlan(plan, false)}`),
      ),
    work.length > 0 && lines("Open work:", ...work.map((item) => `- ${describeWork(item)}`)),
    plans.length + work.length + finished.length + failed.length === 0 && "No open work.",
    finished.length > 0 && lines("Not merged yet:", ...latestOf(finished)),
    describeTogether(changes.filter(isApart)),
    failed.length > 0 && lines('Failed (say "resume" or "drop", and its number):', ...latestOf(failed)),
    decisions.length + merges.length > 0 && lines("Needs you:", ...decisions.map(describeDecision), ...merges),
    ofOthers.length > 0 && lines("Waiting for others:", ...ofOthers.map(describeDecision)),
    `Today: ${describeAmount(today.spent)}. Caps: ${describeAmount(today.limit)}.`,
  );
}
