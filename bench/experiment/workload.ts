// A team's morning, made from a seed. All times here are simulated seconds.
import { hash } from "node:crypto";
import { CHARACTERS_PER_TOKEN, secondsToAnswer } from "./provider.ts";

export const MEMBERS = ["lead", "api", "web", "ops", "data", "qa"];
const ROOMS = ["general", "backend", "frontend"];
export const CHECK_SECONDS = 45;
const MESSAGES_PER_REQUEST = 15;

/** What sets each leg of a task going. A scripted model knows the leg by its `cue`. */
export const LEGS = {
  request: {
    cue: "with a test",
    words: (name, factor) => `add ${name}(x), which gives x * ${factor}, in src/${name}.js`,
  },
  correction: { cue: "round the result", words: (name) => `One more thing on ${name}:` },
  change: { cue: "make it async", words: (name) => `Change of plan for ${name}:` },
  review: { cue: "throw on negative input", words: (name) => `In ${name},` },
  ci: { cue: "lacks a doc comment", words: (name) => `lint: src/${name}.js` },
};

const ASKINGS = ["Please", "Can somebody", "Could someone", "We need to"];
const SYMPTOMS = ["drops refunds", "hangs at midnight", "doubles vouchers", "garbles accents", "leaks sockets"];
const TALK = {
  openings: ["I read that", "As far as I know", "At standup we said", "Yesterday", "I think", "Is it true that"],
  subjects: ["the staging database", "the design review", "our retro", "the vendor call", "the offsite", "the roadmap"],
  endings: ["moves to Thursday", "went well", "needs a bigger room", "is in the wiki", "ran late", "has a new owner"],
};
const COURTESIES = ["thanks", "nice", "lol", "morning all", "ok", "+1"];

/** With `areBugs`, each request is for something that was mentioned in passing a while before. */
export function makeWorkload({ seed, requests = 20, eventsPerMinute = 40, areBugs = false }) {
  const dice = diceFor(seed);
  const seconds = (60 * requests * MESSAGES_PER_REQUEST) / eventsPerMinute;
  const moments = (count) => Array.from({ length: count }, () => dice.between(0, seconds)).sort((a, b) => a - b);
  const tasks = moments(requests).map((at, index) => (areBugs ? makeBug : makeTask)(dice, at, index));
  const chatter = moments(requests * MESSAGES_PER_REQUEST - tasks.flatMap(({ legs }) => legs).length).map((at) => ({
    at,
    ...smallTalk(dice),
  }));
  return { tasks, chatter };
}

/** One in 25 only sounds like a request. In the IRC logs of `npm run bench -- rooms`, one message in 35 sounds like one. */
export function smallTalk(dice) {
  const chance = dice.between(0, 1);
  const remark = Object.values(TALK).map((parts) => dice.pick(parts));
  const text =
    chance < 0.25 ? dice.pick(COURTESIES) : remark.with(0, chance > 0.96 ? "Please note:" : remark[0]).join(" ");
  return { text, sender: dice.pick(MEMBERS), room: dice.pick(ROOMS) };
}

export function diceFor(seed) {
  let throws = 0;
  const between = (low, high) =>
    low + ((high - low) * hash("sha256", `${seed} ${throws++}`, "buffer").readUInt32BE()) / 2 ** 32;
  const whole = (low, high) => Math.floor(between(low, high + 1));
  return { between, whole, pick: (items) => items[whole(0, items.length - 1)] };
}

/** Of every twenty: five address nobody, four are corrected, three changed on the forge, six reviewed, and four fail CI. */
function makeTask(dice, at, index) {
  const name = nameOf(index);
  const turn = { 1: "correction", 3: index % 20 === 18 ? undefined : "change" }[index % 5];
  const followUp = { 0: "review", 2: "ci", 4: "review", 6: "review", 9: "ci" }[index % 10];
  const testSeconds = dice.between(80, 160);
  const plan = (looks, trials = followUp ? 3 : 4) => stepsOf(dice, looks, trials, testSeconds);
  const legs = [
    { kind: "request", steps: plan(dice.whole(3, 5)) },
    turn && { kind: turn, interruptsAfter: dice.between(40, 150), steps: plan(1) },
    followUp && { kind: followUp, followsAfter: dice.between(60, 120), steps: plan(1, 1) },
  ].filter(Boolean);
  const isAddressed = index % 4 !== 3;
  const opening = isAddressed ? "Drover," : dice.pick(ASKINGS);
  for (const leg of legs) {
    const { words, cue } = LEGS[leg.kind];
    leg.text = `${leg.kind === "request" ? `${opening} ` : ""}${words(name, index + 2)} ${cue}.`;
  }
  return {
    name,
    at,
    legs,
    isAddressed,
    goAfter: dice.between(20, 90),
    sender: dice.pick(MEMBERS),
    room: dice.pick(ROOMS),
  };
}

function makeBug(dice, at, index) {
  const task = makeTask(dice, at, index);
  const steps = stepsOf(dice, 4, 3, 120);
  const legs = [{ kind: "request", text: `Drover, mend ${task.name}, ${LEGS.request.cue}.`, steps }];
  const mention = { at, text: `Odd bug: ${task.name} ${SYMPTOMS[index % SYMPTOMS.length]}` };
  return { ...task, legs, mention, isAddressed: true, at: at + dice.between(180, 720) };
}

export const nameOf = (index) => `scale${index + 2}`;
export const namesIn = (text) => text.match(/\bscale\d+\b/g) ?? [];

/** A step is an answer of the model's, and the command that it runs. The last is always the check. */
function stepsOf(dice, looks, trials, testSeconds) {
  const step = (act, tokens, characters, seconds = 0) => ({ act, tokens, characters, seconds });
  const look = () => step("look", dice.whole(120, 300), dice.whole(1500, 5000));
  const trial = () => [
    step("edit", dice.whole(400, 900), 0),
    step("test", dice.whole(100, 200), dice.whole(400, 1500), testSeconds),
  ];
  return [
    ...Array.from({ length: looks }, look),
    ...Array.from({ length: trials }, trial).flat(),
    step("check", 150, 0, CHECK_SECONDS),
  ];
}

/** The task alone, with nothing but its own answers, commands and waits: no triage, Router, sandbox or git. */
export function criticalPathOf({ legs }) {
  const secondsOf = (steps) =>
    steps.reduce((sum, { tokens, seconds }, index) => {
      const before = steps[index - 1] ?? { tokens: 0, characters: 0 };
      return sum + secondsToAnswer(before.tokens + before.characters / CHARACTERS_PER_TOKEN, tokens) + seconds;
    }, 0);
  return legs.reduce(
    (sum, { interruptsAfter, followsAfter = 0, steps }) => (interruptsAfter ?? sum + followsAfter) + secondsOf(steps),
    0,
  );
}
