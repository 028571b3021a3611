// The kinds that Drover has with no feature at all.

import { carryOutForChange, followWork, stackOn } from "./changes/delivery.ts";
import { delivery } from "./changes/go.ts";
import { goRule, proposedGoRule } from "./changes/go-rules.ts";
import { mergeAgain } from "./changes/landing/asking.ts";
import { mergeIfRuled } from "./changes/landing/by-rule.ts";
import { FORGE_JOBS } from "./changes/landing/forge.ts";
import { QUEUE_JOBS } from "./changes/landing/results.ts";
import { WATCHING_JOBS } from "./changes/landing/sightings.ts";
import { takeFailedMend } from "./changes/mending.ts";
import { moreRepairs } from "./changes/pull-news.ts";
import { CHANGE_JOBS } from "./changes/results.ts";
import { STACK_JOBS } from "./changes/stacked-pulls.ts";
import { STARTING_JOBS } from "./changes/starting.ts";
import { changeEffects } from "./changes/writer.ts";
import { ERRANDS } from "./channels/errand-queue.ts";
import { tableWords } from "./context/words.ts";
import type { Addition } from "./core/slots.ts";
import { decisionKinds } from "./decisions/kinds.ts";
import { ruleKinds } from "./decisions/standing-rules.ts";
import { TABLE_WORDS } from "./intake/forgetting/tables.ts";
import { RED_DEFAULT_JOBS } from "./intake/red-default.ts";
import { errandKinds } from "./jobs/kinds.ts";
import { outsideAction, withdrawDrafts } from "./permissions/actions.ts";
import { raisingCap } from "./permissions/caps.ts";
import { repositoryNeeds } from "./permissions/first-use.ts";
import { hostAccess, openHostRule } from "./permissions/network.ts";
import { toolCall, toolRule } from "./permissions/tool-use.ts";
import { othersCorrection } from "./requests/corrections.ts";
import { REVERT, REVERTING_JOBS } from "./requests/reverting.ts";
import { stuckWork } from "./roles/watchdog/interventions.ts";
import { proposedPromptChange } from "./roles/watchdog/prompt-changes.ts";
import { workHooks } from "./work/hooks.ts";
import { jobHandlers } from "./work/job-handlers.ts";
import { workKinds } from "./work/kinds.ts";
import { workersQuestion } from "./work/questions.ts";

export const BUILT_IN: Addition[] = [
  decisionKinds.add(
    delivery,
    proposedGoRule,
    workersQuestion,
    othersCorrection,
    moreRepairs,
    mergeAgain,
    hostAccess,
    raisingCap,
    repositoryNeeds,
    outsideAction,
    toolCall,
    stuckWork,
    proposedPromptChange,
  ),
  ruleKinds.add(goRule, openHostRule, toolRule),
  tableWords.add(...TABLE_WORDS),
  errandKinds.add(...ERRANDS),
  jobHandlers.add(
    ...STARTING_JOBS,
    ...CHANGE_JOBS,
    ...QUEUE_JOBS,
    ...FORGE_JOBS,
    ...STACK_JOBS,
    ...RED_DEFAULT_JOBS,
    ...WATCHING_JOBS,
    ...REVERTING_JOBS,
  ),
  workKinds.add(REVERT),
  changeEffects.add(async (tx, work, effect) => {
    if (!(await mergeIfRuled(tx, work, effect))) await carryOutForChange(tx, work, effect);
  }),
  workHooks.add({
    onNews: followWork,
    onStacked: stackOn,
    avertEnding: takeFailedMend,
    beforeCorrection: withdrawDrafts,
  }),
];
