// The leader's round of all targets. What it remembers is only when things are next due, so a restart loses nothing.

import { fitOf } from "../../core/changes.ts";
import type { Config } from "../../core/config-file.ts";
import type { Work } from "../../core/work.ts";
import type { Chore } from "../../store/chores.ts";
import type { Tx } from "../../store/store.ts";
import { tendStacks } from "../restacking.ts";
import { hasJob, type Lane, listLanes } from "./lanes.ts";
import { tellOutcomes } from "./outcomes.ts";
import { runQueue } from "./queue.ts";
import { checkAhead, isBusy, mendAhead, startLook } from "./watching.ts";

/** Looks come this many times as often just after something has changed. */
const QUICKER_AT_FIRST = 16;
/** Changes often become ready in a burst, which one trial should cover. */
const SETTLE_MS = 2000;
/** Checks that nobody waits for take at most a quarter of the time. */
const RESTS_PER_CHECK = 3;

interface Pace {
  /** Stands for what was last known of the changes on one host. */
  looks: Map<string, { known: string; waitMs: number; dueAt: number }>;
  checkDueAt: number;
  checkingSince?: number;
}

export function landingChore({ ahead, lookSeconds }: Config["landing"]): Chore {
  let paces = new Map<string, Pace>();
  const longestMs = lookSeconds * 1000;

  async function lookIfDue(tx: Tx, lane: Lane, pace: Pace): Promise<number[]> {
    const watched = lane.unmerged.length > 0 || ahead ? [...lane.unmerged, ...lane.landed] : [];
    if (watched.length === 0 && lane.lastByRule) watched.push(lane.lastByRule);
    const byHost = Map.groupBy(
      watched.filter(({ host }) => lane.hosts.get(host) === "present"),
      ({ host }) => host,
    );
    const dueAts: number[] = [];
    for (const [host, items] of byHost) {
      const known = items.map(({ id, change }) => `${id} ${change.status.name} ${fitOf(change)?.tip}`).join();
      let look = pace.looks.get(host);
      if (look?.known !== known) {
        const waitMs = longestMs / QUICKER_AT_FIRST;
        look = {
          known,
          waitMs,
          dueAt: isOutOfDate(items) ? 0 : Math.min(look?.dueAt ?? Infinity, Date.now() + waitMs),
        };
        pace.looks.set(host, look);
        pace.checkDueAt = Math.max(pace.checkDueAt, Date.now() + SETTLE_MS);
      }
      if (lane.jobs.some((job) => job.task.kind === "look" && job.host === host)) continue;
      if (look.dueAt <= Date.now()) {
        await startLook(tx, lane, items);
        look.dueAt = Date.now() + look.waitMs;
        look.waitMs = Math.min(look.waitMs * 2, longestMs);
      }
      dueAts.push(look.dueAt);
    }
    return dueAts;
  }

  async function workAhead(tx: Tx, lane: Lane, pace: Pace): Promise<number[]> {
    if (hasJob(lane, "try-together", "blame")) {
      pace.checkingSince ??= Date.now();
      return [];
    }
    if (pace.checkingSince) pace.checkDueAt = Date.now() + RESTS_PER_CHECK * (Date.now() - pace.checkingSince);
    pace.checkingSince = undefined;
    if (isOutOfDate(lane.unmerged.filter(({ host }) => lane.hosts.get(host) === "present")) && hasJob(lane, "look"))
      return [];
    await mendAhead(tx, lane);
    if (pace.checkDueAt > Date.now()) return [pace.checkDueAt];
    return (await checkAhead(tx, lane)) ? [Date.now() + SETTLE_MS] : [];
  }

  return {
    name: "Landing changes",
    signals: ["landing", "hosts"],
    async run(tx) {
      await tendStacks(tx);
      const lanes = await listLanes(tx);
      paces = new Map(lanes.map(({ key }) => [key, paces.get(key) ?? { looks: new Map(), checkDueAt: 0 }]));
      const dueAts: number[] = [];
      for (const lane of lanes) {
        const pace = paces.get(lane.key) as Pace;
        dueAts.push((await runQueue(tx, lane)) ?? Infinity);
        if (hasJob(lane, "assemble", "advance")) continue;
        dueAts.push(...(await lookIfDue(tx, lane, pace)));
        if (ahead && !isBusy(lane)) dueAts.push(...(await workAhead(tx, lane, pace)));
      }
      const next = Math.min(...dueAts, await tellOutcomes(tx));
      return next < Infinity ? new Date(next) : undefined;
    },
  };
}

/** One of them has not been tried on the tip that another has. */
function isOutOfDate(items: Work[]): boolean {
  const tips = new Set(items.map(({ change }) => (change.status.name === "merged" ? change.fit : fitOf(change))?.tip));
  return tips.size > 1 || tips.has(undefined);
}
