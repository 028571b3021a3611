// How much more this machine could take. Only Linux says so in figures that leave out its file cache.

import { readFileSync } from "node:fs";
import { availableParallelism, freemem, loadavg, totalmem } from "node:os";
import { readAbout, unlessGone } from "./processes.ts";

export interface Pressure {
  /** Of a container, if Drover runs in one that has a limit. */
  memoryBytes: number;
  freeBytes: number;
  /** The share of the last seconds in which some program waited for a processor, from 0 to 1. */
  waitingShare: number;
}

export function memoryOfMachine(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}

export function readPressure(): Pressure | undefined {
  if (process.platform !== "linux") return undefined;
  const group = `/sys/fs/cgroup${/^0::(.*)/m.exec(readAbout("self", "cgroup"))?.[1] ?? ""}`;
  const memoryBytes = memoryOfMachine();
  const held = ["anon", "shmem"].map((kind) => figureIn(`${group}/memory.stat`, `${kind} `) ?? 0);
  const waiting = [`${group}/cpu.pressure`, "/proc/pressure/cpu"].flatMap(
    (file) => figureIn(file, "some avg10=") ?? [],
  );
  const [load = 0] = loadavg();
  return {
    memoryBytes,
    freeBytes: Math.min(
      freemem(),
      held.reduce((left, bytes) => left - bytes, memoryBytes),
    ),
    // Some kernels keep no such figures. A load of one program a processor then counts as half the time.
    waitingShare: waiting.length > 0 ? Math.max(...waiting) / 100 : Math.min(load / availableParallelism() / 2, 1),
  };
}

function figureIn(file: string, label: string): number | undefined {
  const lines = unlessGone(() => readFileSync(file, "utf8"))?.split("\n");
  const line = lines?.find((each) => each.startsWith(label));
  return line === undefined ? undefined : Number.parseFloat(line.slice(label.length));
}
