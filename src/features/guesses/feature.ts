import { ruleKinds } from "../../decisions/standing-rules.ts";
import { adopters, workerVariants } from "../../roles/slots.ts";
import { workHooks } from "../../work/hooks.ts";
import { jobHandlers } from "../../work/job-handlers.ts";
import { workKinds } from "../../work/kinds.ts";
import type { Feature } from "../feature.ts";
import { adoptFor } from "./adoption.ts";
import { GUESS_HOOKS, TAKEN_GUESS, unaskedGuess } from "./kinds.ts";
import { reproduced, speculationRole } from "./role.ts";
import { provenFixRule } from "./surfacing.ts";
import { RECHECKS } from "./upkeep.ts";

export const guesses: Feature = ({ config }) => [
  workKinds.add(unaskedGuess(config.speculation.mostLines), TAKEN_GUESS),
  workHooks.add(GUESS_HOOKS),
  ruleKinds.add(provenFixRule),
  jobHandlers.add(reproduced, ...RECHECKS),
  workerVariants.add({ role: "speculation", from: speculationRole }),
  adopters.add(adoptFor),
];
