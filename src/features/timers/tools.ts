import { z } from "zod";
import type { Tools } from "../../agent/tool.ts";
import type { Zones } from "../../core/time.ts";
import { zoneOf } from "../../core/time.ts";
import { postNotice } from "../../notices/notices.ts";
import { actingTool, causeId } from "../../roles/router/acting.ts";
import { askForTimersGo, cancelTimer, changeTimer, describeTimer, findTimer, setTimer } from "./timers.ts";
import { changedTiming, timingOf } from "./timing.ts";

export function timerTools(zones: Zones): Tools {
  const schedule = actingTool({
    description: "Set a timer, in the person's own time zone. When it is due, `text` comes to you as their message.",
    input: z.object({
      cause: causeId,
      text: z.string().trim().min(1).max(10_000).describe("What to do then, complete in itself"),
      at: z.string().optional().describe("Once: their local time, as 2027-03-01T09:00"),
      cron: z.string().optional().describe("Recurring: five fields"),
      go: z
        .boolean()
        .optional()
        .describe("Only if they say whether its work is delivered unasked. Code has them confirm"),
      replaces: z.string().optional().describe("A tmr_ id, to change it. With neither `at` nor `cron`, its time stays"),
    }),
    needsNoLook: true,
    act: "schedule",
    async run({ cause: _, text, go, replaces, ...when }, { tx, cause }) {
      const { origin } = cause;
      const saysGo = cause.kind === "event" && cause.go;
      const old = replaces ? await findTimer(tx, replaces, origin.audience) : undefined;
      const [zone, now] = [zoneOf(zones, origin.person.id), new Date()];
      const timing = old ? changedTiming(old, when, zone, now) : timingOf(when, zone, now);
      // A go was a go on those words. New words may be private, so their answers go where they were said.
      const isSame = old?.text === text;
      const fields = {
        ...timing,
        text,
        go: saysGo || (isSame && old.go && go !== false),
        origin: isSame ? old.origin : origin,
      };
      if (old) await changeTimer(tx, old, origin.person, fields);
      const timer = old ?? (await setTimer(tx, fields));
      if (go && !timer.go) await askForTimersGo(tx, timer, origin);
      else await postNotice(tx, { kind: "answer", to: origin, lead: describeTimer(timer) });
      return `Set as ${timer.id}.`;
    },
  });

  const cancel = actingTool({
    description: "Cancel a timer from the board.",
    input: z.object({ cause: causeId, timer: z.string() }),
    needsNoLook: true,
    act: "schedule",
    async run({ timer }, { tx, cause }) {
      const { origin } = cause;
      const lead = await cancelTimer(tx, await findTimer(tx, timer, origin.audience), origin.person);
      await postNotice(tx, { kind: "answer", to: origin, lead });
      return "Cancelled.";
    },
  });

  return { schedule, cancel_timer: cancel };
}
