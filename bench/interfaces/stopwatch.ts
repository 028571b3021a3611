// What each operation needs, and when it counts as done, whichever interface carries it.
import { setTimeout as sleep } from "node:timers/promises";
import { percentile } from "../statistics.ts";

const READS = 3;
const PATIENCE_MS = 120_000;
/** For what the last operation has set going, such as indexing. */
const CALM_MS = 300;

export const CORRECTION = "Name it better.";

const is = (wanted) => async (home, work) => wanted(await home.now(work));
const isHeard = ({ drover }, { title }) => drover.model.requestsOf(title).some(({ news }) => news.includes(CORRECTION));

async function hasRevertOnOffer(home, work) {
  const { revertedBy: id } = await home.now(work);
  return id && (await home.now({ id })).merge === "clean";
}

/** `on` names the method of `Home` that makes its subject. With no `isDone`, an operation is done once it is answered. */
const WRITES = {
  go: { on: "change", isDone: is(({ state }) => state === "done") },
  no: { on: "change", isDone: is(({ waitingOn }) => waitingOn !== "go") },
  merge: { on: "change", isDone: is(({ merge }) => merge === "merged") },
  drop: { on: "change" },
  revert: { on: "mergedChange", isDone: hasRevertOnOffer },
  "comment on a line": { on: "change", isDone: isHeard },
  "ask about a line": { on: "change" },
  "mark as looked at": { on: "change" },
  "check out": { on: "change", isDone: is(({ checkout }) => checkout) },
  steer: { on: "runningTask", isDone: isHeard },
  pause: { on: "runningTask", isDone: is(({ waitingOn }) => waitingOn === "pause") },
  resume: { on: "pausedTask", isDone: is(({ state }) => state === "running") },
  stop: { on: "runningTask", isDone: is(({ state }) => state === "stopped") },
  retry: { on: "failedTask", isDone: ({ drover }, { title }) => drover.model.requestsOf(title).length > 1 },
  "change a verdict": { on: "ignoredMessage" },
  "forget a message": { on: "message" },
  "correct a memory": { on: "memory" },
  "forget a memory": { on: "memory" },
  "change a timer": { on: "timer" },
  "cancel a timer": { on: "timer" },
  "remove a member": { on: "member" },
  "forget a person": { on: "speaker" },
  "revoke a device": { on: "device" },
  "send a message": {},
  "attach a file": {},
  "post 100 events": {},
  remember: {},
  "set a timer": {},
  "invite a member": {},
  "link an account": {},
  "make a sign-in link": {},
  "pair a device": {},
  "set the time zone": {},
  "raise the cap": {},
  "back up": {},
  "merge all": {},
};

export function stopwatch(home, record) {
  return {
    /** The median of a few tries. */
    async read(name, act) {
      const samples = [];
      for (let count = 0; count < READS; count++) samples.push(await msOf(act));
      record(name, percentile(samples, 0.5));
    },

    /** One try. `getReady` is not timed, and `act` also gets what it returns. */
    async write(name, act, getReady = () => {}) {
      const { on, isDone = () => true } = WRITES[name];
      const subject = on && (await home[on]());
      const ready = await getReady(subject);
      await sleep(CALM_MS);
      const ms = await msOf(async () => {
        await act(subject, ready);
        await soon(name, () => isDone(home, subject));
      });
      record(name, ms);
      await home.tidy();
    },
  };
}

async function msOf(act) {
  const start = performance.now();
  await act();
  return performance.now() - start;
}

/** Asks often enough to be late by a twentieth at most, or by 10 ms. */
export async function soon(what, probe) {
  for (const start = performance.now(); !(await probe()); ) {
    const waited = performance.now() - start;
    if (waited > PATIENCE_MS) throw new Error(`Gave up waiting for ${what}`);
    await sleep(Math.max(waited / 20, 10));
  }
}
