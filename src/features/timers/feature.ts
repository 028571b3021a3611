import { objectKinds } from "../../context/objects/described.ts";
import { tableWords } from "../../context/words.ts";
import { clip, count, oneLine } from "../../core/text.ts";
import { decisionKinds } from "../../decisions/kinds.ts";
import { intakeHooks } from "../../intake/common/hooks.ts";
import { boardSections, routerTools } from "../../roles/common/slots.ts";
import { chores } from "../../store/chores.ts";
import { routeHandlers, shownSignals } from "../api.ts";
import type { Feature } from "../feature.ts";
import { fireTimers } from "./firing.ts";
import { TIMER_OBJECT } from "./object.ts";
import { timerRoutes } from "./routes.ts";
import { TIMER_WORDS } from "./tables.ts";
import { allTimers, moveTimerOn, removeTimer, timersFor, timersGo } from "./timers.ts";
import { describeTiming, nextAfter } from "./timing.ts";
import { timerTools } from "./tools.ts";

export const timers: Feature = ({ config }) => [
  decisionKinds.add(timersGo),
  tableWords.add(TIMER_WORDS),
  routerTools.add(timerTools(config)),
  boardSections.add({
    heading: "Timers",
    rows: async (tx, audience) =>
      (await timersFor(tx, audience)).map((timer) => ({
        key: timer.id,
        text: `- ${timer.id} ${describeTiming(timer)}: ${clip(oneLine(timer.text), 150)}`,
      })),
  }),
  routeHandlers.add(timerRoutes(config)),
  shownSignals.add("timers"),
  objectKinds.add(TIMER_OBJECT),
  chores.add({
    name: "Firing timers",
    signals: ["timers"],
    isUrgent: true,
    run: (tx) => fireTimers(tx, config, new Date()),
  }),
  intakeHooks.add({
    async onPersonRemoved(tx, person) {
      const theirs = (await allTimers(tx)).filter(({ origin }) => origin.person.id === person);
      for (const timer of theirs) await removeTimer(tx, timer);
      return theirs.length > 0 ? [count(theirs.length, "timer")] : [];
    },
    // One that fires once keeps its moment.
    async onZoneChanged(tx, person, zone) {
      for (const timer of await allTimers(tx)) {
        const { cron, origin } = timer;
        if (cron && origin.person.id === person && timer.zone !== zone)
          await moveTimerOn(tx, timer, { cron, zone, dueAt: nextAfter(cron, zone, new Date()) });
      }
    },
    async onPersonForgotten(tx, person) {
      for (const timer of await allTimers(tx)) if (timer.origin.person.id === person) await removeTimer(tx, timer);
    },
    async onForgotten(tx, ids) {
      for (const timer of await allTimers(tx)) if (ids.has(timer.origin.event)) await removeTimer(tx, timer);
    },
  }),
];
