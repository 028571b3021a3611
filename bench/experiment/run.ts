// One workload on one set-up.
import { countWords } from "../../src/notices/density.ts";
import { git } from "../../test/support/forge.ts";
import { sum } from "../statistics.ts";
import { compressedClock } from "./clock.ts";
import { readMeters } from "./meters.ts";
import { markOf } from "./project.ts";
import { simulateProvider } from "./provider.ts";
import { SET_UPS } from "./set-ups.ts";
import { setStage } from "./stage.ts";
import { Team } from "./team.ts";
import { criticalPathOf, LEGS, makeWorkload, nameOf } from "./workload.ts";

export async function run({ setUp: name, compression, isRealModel = false, config = {}, ...shape }) {
  const setUp = SET_UPS[name];
  const clock = compressedClock(compression);
  const workload = makeWorkload(shape);
  const warmUp = warmUpFor(workload);
  const script = setUp.script([...warmUp.tasks, ...workload.tasks], clock);
  let callsOnFollowUps = 0;
  const provider = simulateProvider((request) => {
    if (request.role === "router" && request.items.some(isAboutFollowUp)) callsOnFollowUps++;
    return script[request.role](request);
  }, clock);

  const { drover, forge, close } = await setStage({ setUp, clock, config, answer: !isRealModel && provider });
  try {
    const team = new Team({ drover, forge, clock, passesThrough: setUp.passesThrough });
    await team.play(warmUp);
    team.otherNotices = [];
    const before = await readMeters(drover);
    const outcomes = await team.play(workload);
    const after = await readMeters(drover);
    const tasks = [];
    for (const outcome of outcomes)
      tasks.push({
        ...figuresOf(outcome),
        isOnce: isOnce(outcome) && (!!setUp.main || (await isDelivered(outcome, forge, isRealModel))),
      });
    const totals = Object.entries(after).map(([meter, value]) => [meter, value - before[meter]]);
    return { tasks, callsOnFollowUps, otherNotices: team.otherNotices.length, ...Object.fromEntries(totals) };
  } catch (error) {
    throw new Error(`${error.message}\n${drover.log}`, { cause: error });
  } finally {
    await close();
  }
}

/** A server's first task also pays for starting it: the first look at the repository, and code that is not yet compiled. */
function warmUpFor({ tasks }) {
  const [task] = makeWorkload({ seed: 0, requests: 1 }).tasks;
  const name = nameOf(tasks.length);
  const [{ text, steps }] = task.legs;
  const legs = [
    { kind: "request", text: text.replaceAll(task.name, name), steps: steps.filter(({ act }) => act !== "test") },
  ];
  return { tasks: [{ ...task, name, legs, at: 0, goAfter: 0 }], chatter: [] };
}

function isAboutFollowUp({ text }) {
  return ["review", "ci"].some((kind) => text.includes(LEGS[kind].cue) || text.includes(`The ${kind} is dealt with`));
}

function figuresOf({ task, notices, ...times }) {
  return {
    ...times,
    criticalPath: criticalPathOf(task),
    kinds: task.legs.map(({ kind }) => kind),
    isAddressed: task.isAddressed,
    notices: notices.length,
    words: sum(notices.map(({ text }) => countWords(text))),
  };
}

function isOnce({ notices }) {
  return notices.filter(({ kind }) => kind === "acceptance").length === 1;
}

/** As one pull request, which holds the last thing that was asked for. */
async function isDelivered({ task }, forge, isRealModel) {
  const [pull, ...others] = forge.pullsOf(task);
  const code = pull && (await git(forge.origin, "show", `${pull.head.sha}:src/${task.name}.js`).catch(() => ""));
  return others.length === 0 && Boolean(code) && (isRealModel || code.includes(markOf(task.legs.at(-1))));
}
