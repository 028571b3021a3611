import { clip, oneLine } from "../../core/text.ts";
import { describeTiming } from "../../core/timers.ts";
import { decisionKinds } from "../../decisions/kinds.ts";
import { boardSections, routerTools } from "../../roles/slots.ts";
import type { Feature } from "../feature.ts";
import { timersFor, timersGo } from "./timers.ts";
import { timerTools } from "./tools.ts";

export const timers: Feature = ({ config }) => [
  decisionKinds.add(timersGo),
  routerTools.add(timerTools(config)),
  boardSections.add({
    heading: "Timers",
    rows: async (tx, audience) =>
      (await timersFor(tx, audience)).map((timer) => ({
        key: timer.id,
        text: `- ${timer.id} ${describeTiming(timer)}: ${clip(oneLine(timer.text), 150)}`,
      })),
  }),
];
