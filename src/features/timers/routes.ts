import type { TimerView } from "../../core/api/shapes.ts";
import type { Person } from "../../core/authority.ts";
import { mayDecide } from "../../core/authority.ts";
import type { Config } from "../../core/config-file.ts";
import { describePlace } from "../../core/messages.ts";
import { nameOf } from "../../core/team-config.ts";
import type { FeatureHandlers } from "../api.ts";
import type { Timer } from "./tables.ts";
import { cancelTimer, changeTimer, describeTimer, findTimer, timersFor } from "./timers.ts";
import { changedTiming, describeTiming } from "./timing.ts";

export function timerRoutes(config: Config): FeatureHandlers {
  const viewOf = ({ id, text, cron, zone, dueAt, go, origin }: Timer, caller: Person): TimerView => ({
    id,
    text,
    cron: cron ?? undefined,
    zone,
    dueAt: dueAt.toISOString(),
    timing: describeTiming({ cron, zone, dueAt }),
    go,
    person: nameOf(config.people, origin.person.id),
    place: describePlace({ address: origin.address, roomName: null }),
    mayChange: caller.id === origin.person.id,
    mayCancel: mayDecide(caller, { person: origin.person.id }),
  });

  return {
    "GET /timers": async ({ caller, reader, transact }) => ({
      items: (await transact((tx) => timersFor(tx, reader))).map((timer) => viewOf(timer, caller)),
    }),

    "POST /timers/:id": ({ params: { id }, body: { text, go, ...when }, caller, reader, transact }) =>
      transact(async (tx) => {
        const timer = await findTimer(tx, id, reader);
        const timing = changedTiming(timer, when, timer.zone, new Date());
        await changeTimer(tx, timer, caller, { ...timing, text: text ?? timer.text, go: go ?? timer.go });
        return { text: describeTimer(timer) };
      }),

    "DELETE /timers/:id": ({ params: { id }, caller, reader, transact }) =>
      transact(async (tx) => ({ text: await cancelTimer(tx, await findTimer(tx, id, reader), caller) })),
  };
}
