// Loaded into a server before Drover, to give it a clock that its test can move. See clock.ts.
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";

const real = { Date, setTimeout, clearTimeout };
let aheadMs = Number(process.env.CLOCK_AHEAD_MS);
const now = () => real.Date.now() + aheadMs;
const running = new Set();
/** Intervals then fire only at a jump. */
let areIntervalsHeld = false;

/** What Node's `setTimeout` and `setInterval` return, but due by the clock that moves. */
class Timer {
  #real;
  #isRef = true;
  #isCleared = false;

  constructor(repeats, callback, ms = 1, ...args) {
    Object.assign(this, { repeats, ms, call: () => callback(...args) });
    this.refresh();
  }

  refresh() {
    if (this.#isCleared) return this;
    this.dueAt = now() + this.ms;
    running.add(this);
    return this.arm();
  }

  arm() {
    real.clearTimeout(this.#real);
    const fire = () => (this.repeats && areIntervalsHeld) || this.fire();
    this.#real = real.setTimeout(fire, Math.max(this.dueAt - now(), 0));
    return this.#isRef ? this : this.unref();
  }

  fire() {
    real.clearTimeout(this.#real);
    if (!running.delete(this)) return;
    if (this.repeats) this.refresh();
    this.call();
  }

  clear() {
    this.#isCleared = true;
    running.delete(this);
    real.clearTimeout(this.#real);
  }

  ref() {
    this.#isRef = true;
    this.#real.ref();
    return this;
  }

  unref() {
    this.#isRef = false;
    this.#real.unref();
    return this;
  }
}

const clear = (timer) => (timer instanceof Timer ? timer.clear() : real.clearTimeout(timer));

Object.assign(globalThis, {
  Date: new Proxy(real.Date, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
    get: (target, key) => (key === "now" ? now : target[key]),
  }),
  setTimeout: (...args) => new Timer(false, ...args),
  setInterval: (...args) => new Timer(true, ...args),
  clearTimeout: clear,
  clearInterval: clear,
});

AbortSignal.timeout = (ms) => {
  const controller = new AbortController();
  new Timer(false, () => controller.abort(new DOMException("The operation timed out.", "TimeoutError")), ms).unref();
  return controller.signal;
};

const realSleep = timers.setTimeout;
timers.setTimeout = (ms, value, options) => {
  const { promise, resolve } = Promise.withResolvers();
  const early = new Timer(false, resolve, ms, value).unref();
  return Promise.race([realSleep(ms, value, options), promise]).finally(() => early.clear());
};
syncBuiltinESMExports();

function jump(ms) {
  aheadMs += ms;
  const due = [...running].filter(({ dueAt }) => dueAt <= now());
  for (const timer of due.sort((one, other) => one.dueAt - other.dueAt)) timer.fire();
}

process.on("message", ({ jumpMs, holdsIntervals = areIntervalsHeld }) => {
  areIntervalsHeld = holdsIntervals;
  if (jumpMs) jump(jumpMs);
  for (const timer of running) timer.arm();
  setImmediate(() => process.send("done"));
});
process.channel.unref();
