// Each measure drives a real `drover start` over HTTP, with a model that answers at once.
import { execFileSync } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bash, done, write } from "../test/support/scripted-model.ts";
import { until } from "../test/support/until.ts";
import { sum } from "./statistics.ts";

const MESSAGES = 200;
const CORRECTIONS = 40;
const BUSY_WORKERS = 16;
const STARTS = 5;
const SETTLE_MS = 60_000;
const IDLE_MS = 60_000;
const WARM_UP_TASKS = 20;
const TASKS = 20;
/** For what follows a delivery, such as indexing its words and deleting the check's folder. */
const AFTERMATH_MS = 2500;

/** From just before the HTTP request that carries `text`, to the arrival of the model request that holds it. */
async function timeToModel(drover, listener, text, heard = text) {
  const sentAt = performance.now();
  await drover.say(text);
  const { at } = await drover.model.hears(listener, heard);
  await drover.settles();
  await sleep(50);
  return at - sentAt;
}

export async function messageLatencies(drover, label = "Message") {
  const samples = [];
  for (let count = 0; count < MESSAGES; count++)
    samples.push(await timeToModel(drover, "router", `${label} ${count}.`));
  return samples;
}

/** Through the Router and on to a Worker that is waiting for a command. */
export async function correctionLatencies(drover) {
  await drover.ask("Slow", () => bash("sleep 60"));
  const samples = [];
  for (let count = 0; count < CORRECTIONS; count++) {
    await until(
      "the next command",
      () => drover.processes().filter((command) => command === "sleep 60").length > count,
    );
    samples.push(await timeToModel(drover, "Slow", `steer Slow: Correction ${count}.`, `Correction ${count}.`));
  }
  await drover.api("POST", "/stop");
  return samples;
}

export async function startTimes(drover) {
  const samples = [];
  for (let count = 0; count < STARTS; count++) {
    await drover.kill(count % 2 === 0 ? "SIGKILL" : "SIGTERM");
    const startedAt = performance.now();
    await drover.start();
    await fetch(`${drover.url}/healthz`);
    samples.push(performance.now() - startedAt);
  }
  return samples;
}

/** Of the server and every process below it. */
export async function idleUse(drover) {
  await sleep(SETTLE_MS);
  const calls = drover.model.requests.length;
  const before = usageOf(drover.process.pid);
  await sleep(IDLE_MS);
  const after = usageOf(drover.process.pid);
  return {
    megabytes: after.megabytes,
    corePercent: (100 * (after.cpuMs - before.cpuMs)) / IDLE_MS,
    calls: drover.model.requests.length - calls,
  };
}

/** One after the other, each from its request to its branch. Its Worker writes one line of code and reports. */
async function runTrivialTasks(drover, label, count) {
  for (let index = 0; index < count; index++) {
    const steps = [write(`src/${label}-${index}.js`, `export const number = ${index};\n`), done()];
    const title = `${label} ${index}`;
    drover.model.script(title, steps);
    await drover.say(`start: ${title}`, { go: true });
    // To ask the server again and again would add to its time.
    const branch = join(drover.repo.path, `.git/refs/heads/drover/${label}-${index}-????`);
    await until(`the branch of "${title}"`, () => globSync(branch).length > 0);
    await drover.resultOf(await drover.workTitled(title));
  }
  await sleep(AFTERMATH_MS);
}

/** The mean processor time of the server and every process below it, in milliseconds. */
export async function trivialTaskCost(drover) {
  await runTrivialTasks(drover, "warm", WARM_UP_TASKS);
  const before = usageOf(drover.process.pid);
  await runTrivialTasks(drover, "task", TASKS);
  return (usageOf(drover.process.pid).cpuMs - before.cpuMs) / TASKS;
}

export function fixedPromptSize(drover) {
  const { messages, tools } = drover.model.requestsOf("router")[0].body;
  return messages[0].content.length + JSON.stringify(tools).length;
}

/** Of a process and all below it, with those that have ended. */
export function usageOf(pid) {
  const read = (file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
  const ticks = sum(read("stat").split(") ")[1].split(" ").slice(11, 15).map(Number));
  const own = {
    megabytes: (Number(/VmRSS:\s*(\d+)/.exec(read("status"))[1]) * 1024) / 1e6,
    cpuMs: (ticks * 1000) / Number(execFileSync("getconf", ["CLK_TCK"])),
  };
  const children = (read(`task/${pid}/children`).match(/\d+/g) ?? []).flatMap(usageIfAlive);
  return children.reduce(
    (sum, child) => ({ megabytes: sum.megabytes + child.megabytes, cpuMs: sum.cpuMs + child.cpuMs }),
    own,
  );
}

function usageIfAlive(pid) {
  try {
    return usageOf(pid);
  } catch {
    return [];
  }
}

/** With every core kept busy several times over by Workers' commands. */
export async function latenciesUnderLoad(drover) {
  const spin = "while :; do :; done";
  for (let count = 0; count < BUSY_WORKERS; count++) await drover.ask(`Busy ${count}`, [bash(spin)]);
  await until(
    "the load",
    () => drover.processes().filter((command) => command === `bash --norc -c ${spin}`).length === BUSY_WORKERS,
  );
  const samples = await messageLatencies(drover, "Under load");
  await drover.api("POST", "/stop");
  return samples;
}
