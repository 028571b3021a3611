import { gates } from "../../changes/gates.ts";
import { tableWords } from "../../context/words.ts";
import { decisionKinds } from "../../decisions/kinds.ts";
import { workHooks } from "../../work/hooks.ts";
import type { Feature } from "../feature.ts";
import { goMoments, logGo } from "./go-log.ts";
import { recordsAtBase, takeOutline } from "./outlines.ts";
import { amendmentGate, ratification } from "./ratification.ts";
import { noteSteerer } from "./steerers.ts";
import { GOVERNANCE_WORDS } from "./tables.ts";

export const governance: Feature = ({ config }) => [
  gates.add(amendmentGate(config)),
  tableWords.add(...GOVERNANCE_WORDS),
  decisionKinds.add(ratification),
  workHooks.add({
    onOutline: takeOutline,
    records: async (tx, work) => (await recordsAtBase(tx, work)).records,
    onSteeredBy: noteSteerer,
    onGo: logGo,
    moments: goMoments,
  }),
];
