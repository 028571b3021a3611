import { tableWords } from "../../context/words.ts";
import { decisionKinds } from "../../decisions/kinds.ts";
import { namedStarts, workerVariants } from "../../roles/common/slots.ts";
import { workHooks } from "../../work/hooks.ts";
import { jobHandlers } from "../../work/job-handlers.ts";
import { workKinds } from "../../work/kinds.ts";
import type { Feature } from "../feature.ts";
import { definePipelines } from "./definitions.ts";
import { PIPELINE, PIPELINE_HOOKS } from "./kind.ts";
import { previewGo } from "./preview.ts";
import { reviewerRole } from "./reviewer.ts";
import { startOf } from "./starts.ts";
import { PIPELINE_WORDS } from "./state.ts";
import { REVIEW_JOBS } from "./weighing.ts";

export const pipelines: Feature = ({ home, file, team, models }) => [
  workKinds.add(PIPELINE),
  tableWords.add(PIPELINE_WORDS),
  decisionKinds.add(previewGo),
  workHooks.add(PIPELINE_HOOKS),
  jobHandlers.add(...REVIEW_JOBS),
  workerVariants.add({ role: "reviewer", from: reviewerRole }),
  namedStarts.add(...definePipelines(home, file, team).map((each) => startOf(each, models))),
];
