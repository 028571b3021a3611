import { tableWords } from "../../context/words.ts";
import { intakeHooks } from "../../intake/common/hooks.ts";
import { reportFields } from "../../roles/common/slots.ts";
import { chores } from "../../store/chores.ts";
import { workHooks } from "../../work/hooks.ts";
import { jobHandlers } from "../../work/job-handlers.ts";
import { routeHandlers } from "../api.ts";
import type { Feature } from "../feature.ts";
import { onCaptured, startCaptures } from "./pictures.ts";
import { endJobs, seeField } from "./showings.ts";
import { SHOWING_WORDS } from "./tables.ts";
import { endExpired, endTriesOpenTo, onServed, tryRoutes } from "./tries.ts";

export const showing: Feature = () => [
  tableWords.add(SHOWING_WORDS),
  reportFields.add(seeField),
  jobHandlers.add(onCaptured, onServed),
  routeHandlers.add(tryRoutes),
  chores.add({
    name: "Showing changes",
    signals: ["work"],
    async run(tx) {
      await startCaptures(tx);
      return endExpired(tx);
    },
  }),
  intakeHooks.add({
    async onPersonRemoved(tx, person) {
      await endTriesOpenTo(tx, person);
      return [];
    },
  }),
  workHooks.add({
    async onNews(tx, work, news) {
      if (news === "stopped") await endJobs(tx, work, ["capture", "serve"], "the work was stopped");
      if (news === "corrected") await endJobs(tx, work, ["serve"], "the work was corrected");
    },
    erase: (tx, work) => endJobs(tx, work, ["capture", "serve"], "the work was erased"),
  }),
];
