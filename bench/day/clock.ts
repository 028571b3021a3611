// Simulated seconds, which pass quickly only while all programs wait for the model or the person.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const TICK_MS = 50;
/** A program that has just worked may be about to hand over to another. */
const QUIET_TICKS = 2;

export class Clock {
  isRunning = false;
  #seconds = 0;
  #factor;
  #isSteady;

  /** With `isSteady`, they always pass quickly, so that programs' time counts `factor` times. */
  constructor(factor, isSteady) {
    this.#factor = factor;
    this.#isSteady = isSteady;
  }

  async start() {
    this.isRunning = true;
    for (let [lastAt, quietTicks] = [performance.now(), 0]; this.isRunning; ) {
      await sleep(TICK_MS);
      const passedMs = performance.now() - lastAt;
      lastAt += passedMs;
      quietTicks = childrenOf(process.pid).some(isWorking) ? 0 : quietTicks + 1;
      const quickMs = this.#isSteady ? passedMs : quietTicks > QUIET_TICKS ? TICK_MS : 0;
      this.#seconds += (passedMs + (this.#factor - 1) * quickMs) / 1000;
    }
  }

  stop() {
    this.isRunning = false;
  }

  now() {
    return this.#seconds;
  }

  async until(moment) {
    while (this.isRunning && this.#seconds < moment) await sleep(TICK_MS);
  }

  pass(seconds) {
    return this.until(this.#seconds + seconds);
  }
}

const isWorking = (pid) => /\) [RD] /.test(read(pid, "stat")) || childrenOf(pid).some(isWorking);
const childrenOf = (pid) => read(pid, `task/${pid}/children`).match(/\d+/g) ?? [];

/** The process may have ended. */
function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}
