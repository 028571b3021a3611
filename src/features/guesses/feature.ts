import { tableWords } from "../../context/words.ts";
import { ruleKinds } from "../../decisions/standing-rules.ts";
import { intakeHooks } from "../../intake/common/hooks.ts";
import { editableTexts } from "../../roles/common/editable.ts";
import { adopters, workerVariants, workForTriage } from "../../roles/common/slots.ts";
import { chores } from "../../store/chores.ts";
import { workHooks } from "../../work/hooks.ts";
import { jobHandlers } from "../../work/job-handlers.ts";
import { workKinds } from "../../work/kinds.ts";
import { routeHandlers } from "../api.ts";
import type { Feature } from "../feature.ts";
import { adoptFor } from "./adoption.ts";
import { dropGuessesFrom } from "./dropping.ts";
import { GUESS_WORDS, unsettledGuesses } from "./guesses.ts";
import { HINT_WORDS, keepHints } from "./hints.ts";
import { GUESS_HOOKS, TAKEN_GUESS, unaskedGuess } from "./kinds.ts";
import { POLICY_TEXTS } from "./policies.ts";
import { reproduced, speculationRole } from "./role.ts";
import { weighHints } from "./speculator.ts";
import { provenFixRule } from "./surfacing.ts";
import { tallyGuesses } from "./tally.ts";
import { RECHECKS, reviewGuesses } from "./upkeep.ts";

export const guesses: Feature = ({ home, config, budget }) => [
  workKinds.add(unaskedGuess(config.speculation.mostLines), TAKEN_GUESS),
  workHooks.add(GUESS_HOOKS),
  tableWords.add(GUESS_WORDS, HINT_WORDS),
  ruleKinds.add(provenFixRule),
  jobHandlers.add(reproduced, ...RECHECKS),
  workerVariants.add({ role: "speculation", from: speculationRole }),
  adopters.add(adoptFor),
  editableTexts.add(...POLICY_TEXTS),
  workForTriage.add(unsettledGuesses),
  intakeHooks.add({
    onHints: keepHints,
    onIgnored: (tx, event, by) => dropGuessesFrom(tx, [event], `${by} had its message ignored.`),
  }),
  chores.add(
    { name: "Working ahead", signals: ["hints"], run: (tx) => weighHints(tx, { home, config, budget }) },
    {
      name: "Reviewing guesses",
      everyMs: config.watchdog.everySeconds * 1000,
      run: (tx) => reviewGuesses(tx, Date.now()),
    },
  ),
  routeHandlers.add({
    "GET /guesses": ({ reader, transact }) => transact((tx) => tallyGuesses(tx, reader, Date.now())),
  }),
];
