import { openJobs } from "../../agent/jobs.ts";
import { waitingMail } from "../../agent/mailbox.ts";
import type { Holdup, Role } from "../../agent/role.ts";
import type { Step } from "../../agent/tool.ts";
import { warnOnce } from "../../agent/transcript.ts";
import type { Home } from "../../core/home.ts";
import { clip, paragraphs } from "../../core/text.ts";
import { openDecisions } from "../../decisions/decisions.ts";
import { kindOfDecision } from "../../decisions/kinds.ts";
import { pauseAtCap } from "../../permissions/caps.ts";
import type { Store } from "../../store/store.ts";
import { failWork } from "../../work/ending.ts";
import { applyToWork } from "../../work/writer.ts";
import { textInForce } from "../common/editable.ts";
import type { Library } from "../common/recall-tool.ts";
import { reportFields, workerPrompts, workerTools } from "../common/slots.ts";
import { countSubagents, delegate } from "./delegate.ts";
import { isAtWorkNow, workOf } from "./own-work.ts";
import { openPullRequest } from "./pull-request-tool.ts";
import { reportTool } from "./report-tool.ts";
import type { WorkerTools } from "./worker-tool.ts";
import { withAbility } from "./worker-tool.ts";
import { workspaceTools } from "./workspace-tools.ts";

export const WORKER_WINDOW_TOKENS = 120_000;

const NO_CALL =
  "That reached nobody, and you have no job or question to wait for. Go on with a tool call, or end with `report`.";

export type WorkerRole = Omit<Role, "tools"> & { tools: WorkerTools };

/** `outward` are its tools on platforms, accounts and the web. */
export function workerRole(
  home: Home,
  outward: WorkerTools,
  library: Library,
  store: Pick<Store, "registry">,
): WorkerRole {
  const added = workerTools
    .in(store)
    .flatMap(({ tools, ability, isForWorkers }) => (isForWorkers ? Object.entries(withAbility(ability, tools)) : []));
  const tools: WorkerTools = {
    ...workspaceTools(library),
    ...outward,
    ...Object.fromEntries(added),
    delegate,
    open_pull_request: openPullRequest,
    // A specialist has a `report` of its own.
    report: {
      ...reportTool(["check", "files", "options", "replies", "lessons", "stakes"], reportFields.in(store)),
      abilities: [],
    },
  };
  return {
    async instructions(step) {
      const parts = [await textInForce(step.tx, home, "prompts/worker")];
      for (const partFor of workerPrompts.in(store)) parts.push((await partFor(step)) ?? "");
      return paragraphs(...parts);
    },
    tools,
    windowTokens: WORKER_WINDOW_TOKENS,
    stopsAtFailure: true,
    mayRun: isAtWorkNow,
    onPlainAnswer,
    onHoldup,
    onFailure: async (step, reason) => failWork(step.tx, await workOf(step), `The Worker could not go on: ${reason}.`),
  };
}

/** A Worker may sleep only while something is sure to wake it. */
async function onPlainAnswer(step: Step, text: string): Promise<void> {
  const { tx, agent } = step;
  const work = await workOf(step);
  if (await hasWakingMail(step)) return;
  const waitsForPerson =
    work.question !== null ||
    (await openDecisions(tx)).some(
      (decision) =>
        [work.id, work.plan ?? work.id].some((id) => id === decision.work) && kindOfDecision(tx, decision).wakesWorker,
    );
  if (waitsForPerson && (await countSubagents(step, work)) === 0)
    return applyToWork(tx, work, { type: "blocked", on: "question" });
  if ((await openJobs(tx, { agent: agent.id })).length > 0 || (await warnOnce(tx, agent, NO_CALL))) return;
  await failWork(
    tx,
    work,
    paragraphs("The Worker stopped without finishing or reporting.", text && `Its last words: ${clip(text, 1000)}`),
  );
}

/** Other holdups pass by themselves, and the owner has been told of them. */
export async function onHoldup(step: Step, holdup: Holdup): Promise<void> {
  const work = await workOf(step);
  if (holdup.kind === "cap") await pauseAtCap(step.tx, work, holdup);
  if (holdup.kind === "no-model")
    await failWork(step.tx, work, "No model is connected for Workers. Connect one, then ask for this to go on.");
}

export async function hasWakingMail({ tx, agent }: Step): Promise<boolean> {
  return (await waitingMail(tx, agent.id)).some(({ urgency }) => urgency !== "ride");
}
