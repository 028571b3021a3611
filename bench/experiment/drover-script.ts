// A model that plays Drover's roles faultlessly.
import { bash, call, report, say, together } from "../../test/support/scripted-model.ts";
import { sum } from "../statistics.ts";
import { Progress } from "./progress.ts";
import { commandOf, markOf } from "./project.ts";
import { LEGS, namesIn } from "./workload.ts";

export const TOKENS = { verdict: 20, brief: 150, handOver: 50, correction: 80, result: 80, summary: 400 };

export const costing = (tokens, answer) => ({ ...answer, tokens });
export const allOf = (answers) => costing(sum(answers.map(({ tokens }) => tokens)), together(...answers));
export const resultOf = ({ task, leg }) =>
  `The ${leg.kind} is dealt with: ${task.name} does what was asked, and its new test fails without the change.`;

/** The roles that every set-up has. */
export const SHARED_ROLES = {
  triage({ items }) {
    const verdictOn = (text) =>
      text.includes(LEGS.request.cue) ? "request" : /\bbug\b/.test(text) ? "candidate" : "ignore";
    const verdicts = items.map(({ id, text }) => ({
      event: id,
      verdict: verdictOn(text.split("\n")[0]),
      reason: "by its words",
    }));
    return costing(TOKENS.verdict * items.length, call("admit", { verdicts }));
  },
  summary: () => costing(TOKENS.summary, say("Many tasks were asked for, and are on their way.")),
  watchdog: ({ text }) =>
    costing(TOKENS.result, call("judge", { work: /wrk_\w+/.exec(text)[0], verdict: "progressing", advice: "" })),
};

export function droverScript(tasks, clock) {
  const progress = new Map(tasks.map((task) => [task.name, new Progress(task)]));
  return { ...SHARED_ROLES, router, worker: (request) => work(progress.get(namesIn(request.task)[0]), request, clock) };
}

function router({ items, text: window }) {
  const actOn = ({ id: cause, text }) => {
    const [said] = text.split("\n");
    if (cause.startsWith("rpt_"))
      return costing(TOKENS.result, call("reply", { to: cause, text: said.split("): ")[1] }));
    const [name] = namesIn(said);
    const [, work] = new RegExp(`^- (wrk_\\w+) #\\d+ .*\\b${name}\\b`, "m").exec(window) ?? [];
    if (work) return costing(TOKENS.correction, call("steer_work", { cause, work, text: said }));
    // With no pipeline there is no review, which the single agents do not have either.
    const order = { cause, title: `Add ${name}`, intent: "execute" };
    // The prompt says to write no brief for a message that says it all. One that asks to mend a bug does not say what is wrong.
    return said.includes(`src/${name}.js`)
      ? costing(TOKENS.handOver, call("start_work", order))
      : costing(TOKENS.brief, call("start_work", { ...order, brief: said }));
  };
  return allOf(items.map(actOn));
}

function work(progress, { news, step: answersSoFar, body }, clock) {
  const { task } = progress;
  const isFirst = answersSoFar === 0;
  const hasTurned = progress.hear(isFirst ? LEGS.request.cue : news);
  if (isFirst) progress.hear(news);
  const [, running] = /Still running, as (job_\w+)/.exec(news) ?? [];
  const isChecking = progress.remaining.length === 0;
  if (running && !hasTurned && !isChecking)
    return costing(TOKENS.verdict, call("job", { id: running, action: "wait" }));

  const step = progress.take();
  const mustProve = isFirst && body.tools.some((tool) => tool.function.name === "reproduce");
  const calls = [
    running && hasTurned && call("job", { id: running, action: "kill" }),
    mustProve && call("reproduce", { command: `grep '${markOf(progress.leg)}' src/${task.name}.js` }),
    step.act === "check" ? report("done", resultOf(progress)) : bash(commandOf(task, progress.leg, step, clock)),
  ];
  return costing(step.tokens, together(...calls.filter(Boolean)));
}
