// The demo's model. All else in the demo is the real Drover.
import { call, together } from "../test/support/scripted-model.ts";
import { LINES } from "./lines.ts";
import { ADVICE, DISCOUNT, FORMATTER, LESSON, README, SHIPPING, SILENT_FIX } from "./workers.ts";

const REPLIES = {
  [LINES.opening]: `This is the demo. Its model is scripted; the server, sandboxes, git and tests are real. Say "${LINES.start}", and it speaks for you for two minutes.`,
  [LINES.start]: "Here goes. Open any task on the way, to see its Worker's steps and its diff.",
  [LINES.aboutRescue]:
    "Its Worker ran the same mistyped command four times. The Watchdog saw that and told it the right one, so you were not needed. It is on that task's timeline.",
  [LINES.aboutFix]:
    "A colleague mentioned it in chat, between two messages about lunch. I reproduced it and fixed it in silence. Had it not been proven, you would have heard nothing.",
};
const OUT_OF_SCRIPT = "The demo's model is scripted, and has no line for that. Connect a real one to ask for anything.";

/** `think` takes the time that a real model would. */
export function rehearse(model, think) {
  for (const { title, steps } of [FORMATTER, README, SHIPPING, DISCOUNT, SILENT_FIX, LESSON])
    model.script(title, steps);
  model.router = (request) => together(...request.items.flatMap((item) => route(item, request.text)));
  model.triage = ({ items }) => call("admit", { verdicts: items.map(admit) });
  model.watchdog = ({ text }) => call("judge", { work: /wrk_\w+/.exec(text)[0], verdict: "looping", advice: ADVICE });
  model.intercept = ({ role }) => think(role === "router" ? 1 : 3);
}

function admit({ id, text }) {
  if (!text.includes(LINES.mention)) return { event: id, verdict: "ignore", reason: "It is about lunch." };
  return { event: id, verdict: "candidate", reason: "It describes a wrong total.", title: SILENT_FIX.title };
}

function route({ id, text }, board) {
  if (id.startsWith("rpt_")) return call("reply", { to: id, text: text.split("\n")[0].replace(/^.*?\): /, "") });
  const line = Object.values(LINES).find((each) => text.toLowerCase().startsWith(each.toLowerCase()));
  const start = ({ title, brief }) => call("start_work", { cause: id, title, brief, intent: "execute" });
  if (line === LINES.request) return [SHIPPING, FORMATTER, README].map(start);
  if (line === LINES.requestInChat) return start(DISCOUNT);
  const work = new RegExp(`(wrk_\\w+) #\\d+ ${DISCOUNT.title}`).exec(board)?.[1];
  if (line === LINES.changeOfPlan && work)
    return call("steer_work", { cause: id, work, text: "Take 15% off, not 10%." });
  return call("reply", { to: id, text: REPLIES[line] ?? OUT_OF_SCRIPT });
}
