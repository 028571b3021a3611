import { HOUR_MS } from "../../core/durations.ts";
import { decisionKinds } from "../../decisions/kinds.ts";
import { ruleKinds } from "../../decisions/standing-rules.ts";
import { plainWords } from "../../intake/common/hooks.ts";
import { chores } from "../../store/chores.ts";
import { workHooks } from "../../work/hooks.ts";
import type { Feature } from "../feature.ts";
import { describeRuleFor, holdFromRule, momentsOfRule, rulingsOn } from "./applying.ts";
import { sendDigests } from "./digest.ts";
import { offerRuleIfEarned } from "./offer.ts";
import { proposedRoutineRule, routineRule } from "./rule.ts";
import { suspendAfterRevert } from "./suspension.ts";
import { ruleWords } from "./words.ts";

export const routine: Feature = ({ config }) => [
  ruleKinds.add(routineRule),
  decisionKinds.add(proposedRoutineRule),
  plainWords.add(ruleWords),
  workHooks.add({
    briefingLines: describeRuleFor,
    rulings: rulingsOn,
    onHeld: holdFromRule,
    onRoutine: (tx, work, news) => (news === "landed" ? offerRuleIfEarned : suspendAfterRevert)(tx, work),
    moments: momentsOfRule,
  }),
  // A machine that has slept would otherwise miss its hour.
  chores.add({ name: "Telling what rules have merged", everyMs: HOUR_MS, run: (tx) => sendDigests(tx, config) }),
];
