// The machine's processes, as seen from outside every sandbox.

import { readdirSync, readFileSync } from "node:fs";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { runProgram } from "../system/program.ts";

const READ_AT_ONCE = 500;

export interface Process {
  pid: number;
  parent: number;
  threads: number;
  /** Counts shared pages in full, so it is only an upper bound. */
  residentBytes: number;
}

/** Gives a function from a process to all that descend from it, parents first. A sandbox's orphans stay below it. */
export async function readProcesses(): Promise<(root: number) => Process[]> {
  const children = Map.groupBy(await (process.platform === "linux" ? fromProc() : fromPs()), ({ parent }) => parent);
  return (root) => {
    const found = new Set(children.get(root));
    for (const { pid } of found) for (const child of children.get(pid) ?? []) found.add(child);
    return [...found];
  };
}

/** Empty once the process has ended, and where the system has no such file. */
export function readAbout(pid: number | "self", file: string): string {
  return unlessGone(() => readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "";
}

export function signalAll(processes: Process[], signal: NodeJS.Signals): void {
  for (const { pid } of processes) unlessGone(() => process.kill(pid, signal));
}

export function unlessGone<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

let pageBytes: number | undefined;

async function fromProc(): Promise<Process[]> {
  pageBytes ??= Number(/KernelPageSize: +(\d+)/.exec(readAbout("self", "smaps"))?.[1] ?? 4) * 1024;
  const all: Process[] = [];
  for (const [index, pid] of readdirSync("/proc").map(Number).filter(Boolean).entries()) {
    if (index % READ_AT_ONCE === READ_AT_ONCE - 1) await yieldToEventLoop();
    const stat = readAbout(pid, "stat");
    // A program's name may hold anything, brackets too.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (stat)
      all.push({
        pid,
        parent: Number(fields[1]),
        threads: Number(fields[17]),
        residentBytes: Number(fields[21]) * pageBytes,
      });
  }
  return all;
}

async function fromPs(): Promise<Process[]> {
  return (await runProgram("ps", ["-A", "-o", "pid=,ppid=,rss="])).split("\n").map((line) => {
    const [pid = 0, parent = 0, kilobytes = 0] = line.trim().split(/ +/).map(Number);
    return { pid, parent, threads: 1, residentBytes: kilobytes * 1024 };
  });
}
