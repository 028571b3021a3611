// The demo's model. All else in the demo is the real Drover.
import { call, report, together } from "../test/support/scripted-model.ts";
import { LINES } from "./lines.ts";
import { ADVICE, LESSON, PLAN, reviewer, SILENT_FIX, TASKS } from "./workers.ts";

const REPLIES = {
  [LINES.opening]: `This is the demo. Its model is scripted; the server, sandboxes, git and tests are real. Say "${LINES.start}" to begin. Press whatever you like on the way: where you do not, it speaks for you.`,
  [LINES.start]: "Here goes. Open any task on the way, to see its Worker's steps and its diff.",
};
const OUT_OF_SCRIPT = "The demo's model is scripted, and has no line for that. Connect a real one to ask for anything.";

/** `think` takes the time that a real model would. Returns a way to have Drover say something. */
export function rehearse(drover, think) {
  const { model } = drover;
  const replies = { ...REPLIES };
  for (const { title, steps } of [PLAN, ...TASKS, SILENT_FIX, LESSON]) model.script(title, improvising(steps));
  model.router = ({ items }) => together(...items.map((item) => route(item, replies)));
  model.triage = ({ items }) => call("admit", { verdicts: items.map(admit) });
  model.watchdog = ({ text }) => call("judge", { work: /wrk_\w+/.exec(text)[0], verdict: "looping", advice: ADVICE });
  model.reviewer = reviewer;
  model.intercept = ({ role }) => think(role === "router" ? 1 : 3);
  return (text) => {
    replies[LINES.next] = text;
    return drover.converse(LINES.next);
  };
}

/** Whoever watches may correct a task, or cause a conflict, which no script has foreseen. */
function improvising(steps) {
  if (!Array.isArray(steps)) return steps;
  return ({ step, news }) =>
    steps[step] ??
    report(/conflict|is refused/.test(news) ? "failed" : "done", `Nothing has changed. ${OUT_OF_SCRIPT}`);
}

function admit({ id, text }) {
  if (!text.includes(LINES.mention)) return { event: id, verdict: "ignore", reason: "It is about lunch." };
  return { event: id, verdict: "candidate", reason: "It describes a wrong total.", title: SILENT_FIX.title };
}

function route({ id, text }, replies) {
  if (id.startsWith("rpt_")) return call("reply", { to: id, text: text.split("\n")[0].replace(/^.*?\): /, "") });
  const line = Object.values(LINES).find((each) => text.toLowerCase().startsWith(each.toLowerCase()));
  if (line !== LINES.request) return call("reply", { to: id, text: replies[line] ?? OUT_OF_SCRIPT });
  return call("start_work", { cause: id, title: PLAN.title, brief: PLAN.brief, intent: "execute", pipeline: "plan" });
}
