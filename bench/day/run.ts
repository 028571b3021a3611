// The day on one set-up.
import { appendFileSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { quote } from "shell-quote";
import { usageOf } from "../measures.ts";
import { mean } from "../statistics.ts";
import { Checkout } from "./checkout.ts";
import { Clock } from "./clock.ts";
import { Model } from "./model.ts";
import { Person } from "./person.ts";
import { CHECK, changedLines, mustRun, SETUP, shell } from "./project.ts";
import { Released } from "./released.ts";
import { Today } from "./today.ts";
import { FAULT, makeWorkload } from "./workload.ts";
import { Worktrees } from "./worktrees.ts";

const SAMPLE_EVERY_SECONDS = 300;

export const SET_UPS = { drover: Today, worktrees: Worktrees, released: Released };

export async function run(name, { compression, isSteady, ...sources }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "drover-day-")));
  let [clock, desk] = [];
  const log = (text) => console.error(`${name} ${Math.round(clock.now())} s: ${text}`);
  try {
    const workload = await makeWorkload({ folder: join(folder, "click"), ...sources });
    const { repo, tasks } = workload;
    appendFileSync(join(repo.path, ".git/info/exclude"), ".venv\n");
    await mustRun(repo.path, SETUP);
    const checkout = await Checkout.add(repo, join(folder, "person"));
    const colleague = await Checkout.add(repo, join(folder, "colleague"));
    clock = new Clock(compression, isSteady);
    const [model, person] = [new Model(workload, clock), new Person(clock, log)];
    desk = new SET_UPS[name]({ workload, model, clock, person, checkout, folder, log });
    await desk.open?.();

    const folders = [folder, desk.server?.drover.home].filter(Boolean);
    const [startedAt, cpuBefore, diskBefore] = [Date.now(), cpuSecondsOfPrograms(), await megabytesIn(folders)];
    const loads = [];
    let megabytes = 0;
    clock.start();
    const commitAll = async () => {
      for (const commit of workload.colleagues) {
        await clock.until(commit.at);
        await colleague.commit(commit);
        log(`The colleague has committed ${commit.key}.`);
      }
    };
    const sample = async () => {
      for (; desk.mergedAt.size < tasks.length && clock.isRunning; await clock.pass(SAMPLE_EVERY_SECONDS)) {
        loads.push(loadavg()[0]);
        megabytes = Math.max(megabytes, (await megabytesIn(folders)) - diskBefore);
      }
    };
    await Promise.all([person.work(desk, workload, model), commitAll(), sample()]);
    // The last notice comes after the last landing.
    for (const notice of (await desk.look()).notices) await person.read(notice);
    const totals = {
      realSeconds: (Date.now() - startedAt) / 1000,
      cpuSeconds: cpuSecondsOfPrograms() - cpuBefore,
      megabytes,
      load: mean(loads),
    };
    return {
      ...totals,
      compression,
      isSteady,
      tasks: tasks.length,
      seconds: Math.max(...desk.mergedAt.values()),
      meanSeconds: mean([...desk.mergedAt].map(([task, at]) => at - person.askedAt.get(task))),
      busySeconds: person.busySeconds,
      acts: person.acts,
      notices: person.notices,
      linesRead: person.linesRead,
      calls: model.calls,
      tokens: model.tokens,
      ...(await judgeMain(workload, checkout)),
    };
  } catch (error) {
    throw new Error(`${error.message}\n${desk?.server?.drover.log ?? ""}`, { cause: error });
  } finally {
    clock?.stop();
    await desk?.server?.drover.dispose();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** From git alone, whatever the set-up says of itself. */
async function judgeMain({ repo, base, tasks, colleagues }, checkout) {
  const tips = [...new Set(repo.git("reflog", "--format=%H", "main").split("\n"))].filter((tip) => tip !== base);
  let redTips = 0;
  for (const tip of tips) if (!(await shell(checkout.folder, `git checkout -q ${tip} && ${CHECK}`)).ok) redTips++;
  const dishonestTips = tips.filter((tip) => repo.show(tip, "src/click/__init__.py").includes(FAULT)).length;
  // A resolution may join two lines, and a later task of a stack may rewrite one.
  const onMain = new Set(wordsIn(await checkout.run("git grep -hI '' main")));
  const isWhole = ({ key, patch, entry = "" }) => {
    const added = changedLines(patch).filter((line) => line.startsWith("+"));
    const rewritten = new Set(wordsIn(tasks.find(({ after }) => after === key)?.patch ?? ""));
    return wordsIn([...added, entry].join("\n")).every((word) => onMain.has(word) || rewritten.has(word));
  };
  const missing = [...tasks, ...colleagues].filter((each) => !isWhole(each)).map(({ key }) => key);
  return { tips: tips.length, redTips, dishonestTips, missing };
}

const wordsIn = (text) => text.match(/\w+/g) ?? [];

/** Of all that this process has started. Its own time goes to playing the model and the person. */
function cpuSecondsOfPrograms() {
  const { user, system } = process.cpuUsage();
  return usageOf(process.pid).cpuMs / 1000 - (user + system) / 1e6;
}

/** `du` gives its total, and fails, if a file is removed while it counts. */
async function megabytesIn(folders) {
  const { output } = await shell("/", `du -skc --exclude=pg_wal ${quote(folders)} 2>/dev/null | tail -1`);
  return Number.parseInt(output, 10) / 1024;
}
