// A proposal as its person reads it. Pure.

import { describeAmount } from "../../core/api/describe.ts";
import { clip, count, lines, listed, oneLine, paragraphs } from "../../core/text.ts";
import { labelOf, titleFrom, type Work } from "../../core/work.ts";
import type { Cost } from "./cost.ts";
import { changedAmong, graphOf, type Proposal, type ProposedTask, type Standing } from "./proposal.ts";

export interface Briefing {
  /** All that they must know to answer. */
  text: string;
  briefs: string;
}

export function briefingOf(
  plan: Work,
  proposal: Proposal,
  agreed: (Standing & { work: Work })[],
  cost: Cost,
): Briefing {
  const { goal, assumptions = [], questions = [], drop = [] } = proposal;
  const graph = graphOf(proposal, agreed);
  const changed = changedAmong(proposal.tasks, agreed);
  const tasks = [...graph.keys()].flatMap((key) => changed.find((task) => task.key === key) ?? []);
  const workOf = (name: string): Work | undefined => agreed.find(({ key }) => key === name)?.work;
  const nameOf = (key: string): string => (workOf(key) ? `#${workOf(key)?.number}` : `\`${oneLine(key)}\``);
  const pipelines = new Set(tasks.map(({ pipeline }) => pipeline));
  const shared = tasks.length > 2 && pipelines.size === 1 ? tasks[0]?.pipeline : undefined;
  const lineOn = ({ key, title, repo, pipeline, replaces }: ProposedTask): string => {
    const after = graph.get(key) ?? [];
    const notes = [
      workOf(key) && "with a new try or brief",
      replaces && `a piece of ${nameOf(replaces)}`,
      repo && repo !== plan.repo?.name && `in ${repo}`,
      !shared && pipeline,
      after.length > 0 && `after ${listed(after.map(nameOf))}`,
    ].filter(Boolean);
    return `${nameOf(key)} ${titleFrom(title)}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
  };
  const section = (heading: string, items: string[]): string | false =>
    items.length > 0 && lines(heading, ...items.map((item) => `- ${oneLine(item)}`));
  const question =
    agreed.length === 0
      ? `Start the ${count(tasks.length, "task")} of ${labelOf(plan)}?`
      : `${labelOf(plan)} needs more than you agreed to. Change it like this?`;
  const { likely, cap } = cost;
  return {
    text: paragraphs(
      question,
      goal ?? clip(agreed.length === 0 ? plan.brief : (tasks[0]?.brief ?? ""), 400),
      section("Questions:", questions),
      section(shared ? `Tasks (all ${shared}):` : "Tasks:", tasks.map(lineOn)),
      section(
        "Dropped:",
        agreed.flatMap(({ key, work }) => (drop.includes(key) ? labelOf(work) : [])),
      ),
      section("Assumptions:", assumptions),
      `Likely cost: ${describeAmount(likely)}. The plan's cap: ${describeAmount({ ...cap, usd: likely.usd && cap.usd })}.`,
    ),
    briefs: paragraphs(...tasks.map(({ key, brief }) => `${nameOf(key)}: ${brief}`)),
  };
}
