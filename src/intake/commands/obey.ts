import { proposeGoRule } from "../../changes/go-rules.ts";
import { describeOverview, describePlan, describeState, describeWork } from "../../core/api/describe.ts";
import type { Audience } from "../../core/authority.ts";
import { explain } from "../../core/errors.ts";
import type { Event } from "../../core/messages.ts";
import { originOf } from "../../core/messages.ts";
import { clip, lines, oneLine } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { isOpen, labelOf } from "../../core/work.ts";
import {
  draftOne,
  dropOne,
  makeUrgent,
  pauseOne,
  resumeEverything,
  resumeOne,
  stopEverything,
  stopOne,
  undoGo,
} from "../../requests/controls.ts";
import { revertOne } from "../../requests/reverting.ts";
import type { Tx } from "../../store/store.ts";
import { withSavepoint } from "../../store/store.ts";
import { isInsider } from "../../views/detail.ts";
import { listPlans, listWork, overviewFor } from "../../views/overview.ts";
import { earlierDeliveryOf } from "../../work/ending.ts";
import { haltingAs } from "../../work/halts.ts";
import { describeFollowers, findNamed } from "../../work/items.ts";
import { kindOf } from "../../work/kinds.ts";
import { lastReportOf } from "../../work/reports.ts";
import { addRepo, chooseRepo } from "../../work/repos.ts";
import { updateEvent } from "../common/events.ts";
import { requireOwner } from "../common/hooks.ts";
import type { Surroundings } from "../common/surroundings.ts";
import { answer } from "./answering.ts";
import type { Manner, Outcome } from "./manner.ts";
import { workHere } from "./manner.ts";
import { merge } from "./merging.ts";
import type { Command } from "./parse.ts";
import { joinReceipts, type Receipt, sendReceipt } from "./receipts.ts";

/** Carries out a command and answers it. Returns false if it was none after all. */
export async function obey(
  tx: Tx,
  event: Event,
  command: Command,
  manner: Manner,
  surroundings: Surroundings,
): Promise<boolean> {
  const outcome = await withSavepoint(tx, () => carryOut(tx, event, command, manner, surroundings)).catch(
    (error: unknown): Outcome => ({ reply: explain(error) }),
  );
  if (!outcome) return false;
  await updateEvent(tx, event, { verdict: "command", reason: "a plain word that code acts on" });
  await sendReceipt(tx, event, outcome);
  return true;
}

async function carryOut(
  tx: Tx,
  event: Event,
  command: Command,
  manner: Manner,
  { home, budget, config }: Surroundings,
): Promise<Outcome> {
  const { sender, audience } = event;
  if (command.kind === "answer") return answer(tx, event, command, manner, config.people);
  if (command.kind === "merge") return merge(tx, event, command.which, manner);
  if (command.kind === "of-feature") return command.obey(tx, event, manner.isAddressed);
  if (command.kind === "add-repo" || command.kind === "always-go") {
    if (!manner.isAddressed) return undefined;
    requireOwner(event);
    if (command.kind === "add-repo") await addRepo(tx, home, command.location, originOf(event));
    else await proposeGoRule(tx, originOf(event), [await chooseRepo(tx, command.repo)]);
    return {};
  }

  const act = {
    stop: stopOne,
    pause: pauseOne,
    resume: resumeOne,
    urgent: makeUrgent,
    draft: draftOne,
    hold: undoGo,
    drop: dropOne,
    revert: (_: Tx, work: Work) => revertOne(tx, work, originOf(event)),
    status: (_: Tx, work: Work) => statusOf(tx, work, audience),
  }[command.kind];
  const targets = command.targets === "here" ? await workHere(tx, event, manner) : command.targets;
  if (targets !== "all" && targets.length > 0) {
    // One mistyped number must not keep the others from being stopped.
    const said: Receipt[] = [];
    for (const target of targets)
      said.push(
        await findNamed(tx, target, event)
          .then(async (work) => ({
            isPlain: await goesAsExpected(tx, command.kind, work),
            reply: await haltingAs(tx, sender, () => act(tx, work, sender)),
          }))
          .catch((error: unknown) => ({ reply: explain(error) })),
      );
    return joinReceipts(said);
  }

  if (!manner.isAddressed) return undefined;
  if (audience === "public") return { reply: `In public, name the work by its number, as in "${command.kind} 3".` };
  if (command.kind === "status") return { reply: describeOverview(await overviewFor(tx, sender, audience, budget)) };
  if (command.kind === "resume") return { reply: await haltingAs(tx, sender, () => resumeEverything(tx, sender)) };
  return { reply: (await haltingAs(tx, sender, () => stopEverything(tx, sender, audience))).text };
}

/** Unless it is refused, there is nothing to tell but that it was done. */
async function goesAsExpected(tx: Tx, word: Command["kind"], work: Work): Promise<boolean> {
  if (word === "resume") return work.waitingOn === "pause";
  if (word !== "stop") return word === "pause" || word === "urgent";
  return isOpen(work) && !kindOf(tx, work).hasTasks && !earlierDeliveryOf(work) && !(await describeFollowers(tx, work));
}

async function statusOf(tx: Tx, work: Work, audience: Audience): Promise<string> {
  if (audience === "public") return `${labelOf(work)}: ${describeState(work)}`;
  const [plan] = await listPlans(tx, audience, [work.id]);
  if (plan) return describePlan(plan, true);
  const views = await listWork(tx, audience, { id: work.id, limit: 1 });
  const report = isInsider(work, audience) && (await lastReportOf(tx, work));
  return lines(...views.map(describeWork), report && `Last report: ${clip(oneLine(report), 300)}`);
}
