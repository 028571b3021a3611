import { createAgent } from "../agent/agents.ts";
import { startJob } from "../agent/jobs.ts";
import { post } from "../agent/mailbox.ts";
import type { Cause } from "../core/authority.ts";
import { newId } from "../core/ids.ts";
import { LOCAL_HOST } from "../core/jobs.ts";
import { paragraphs, shortCommit } from "../core/text.ts";
import { labelOf, type Work } from "../core/work.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { howToAnswer, openDecisions } from "./decisions.ts";
import { askForGo, audienceAfterGo } from "./delivery.ts";
import { canDeliver } from "./go.ts";
import { insertWork, nextNumber } from "./items.ts";
import { allRules, isCoveredByGoRule } from "./rules.ts";

export type Order = Pick<Work, "title" | "brief" | "intent" | "repo" | "start" | "urgent">;

const INTENTS = {
  think: "This is a `think` task: find the answer and report it as `answer`. Nothing that you change is delivered.",
  execute: "This is an `execute` task: make the change and report `done`.",
};

export async function startWork(tx: Tx, cause: Cause, order: Order): Promise<Work> {
  const { origin, tainted } = cause;
  const identity = { ...order, cause: cause.id, origin, tainted };
  const hasGo = (cause.kind === "event" && cause.go) || isCoveredByGoRule(identity, await allRules(tx));
  const go = hasGo && canDeliver(order) && !tainted;
  const work: Work = {
    ...identity,
    id: newId("wrk"),
    number: await nextNumber(tx),
    host: LOCAL_HOST,
    worker: newId("agt"),
    audience: go ? audienceAfterGo(origin) : origin.audience,
    state: "queued",
    waitingOn: null,
    stoppedAfter: null,
    description: null,
    base: null,
    prepared: false,
    allowedHosts: [],
    question: null,
    go,
    approvedCommit: null,
    submission: null,
    result: null,
    delivered: null,
    checkout: null,
    resumesAs: null,
    deliveredSubmission: null,
    endedAt: null,
    restingSince: null,
  };
  await insertWork(tx, work);
  await createAgent(tx, { id: work.worker, role: "worker", work: work.id, audience: origin.audience });
  const text = paragraphs(`Your task, ${work.id}: ${work.title}`, work.brief, INTENTS[work.intent]);
  await post(tx, { agent: work.worker, audience: origin.audience, kind: "brief", text, urgency: "ride" });
  await askForGo(tx, work);

  // The briefing names the commit that the work starts from, which only the host can know.
  if (work.repo) await startJob(tx, work, null, { kind: "pin" });
  else await sendBriefing(tx, work);
  return work;
}

export async function sendBriefing(tx: Tx, work: Work): Promise<void> {
  const { repo, base } = work;
  const [decision] = await openDecisions(tx, { work: work.id, kinds: ["delivery"] });
  const start =
    repo && base
      ? `In ${repo.name}, from commit ${shortCommit(base.commit)} ${base.description}.`
      : "In a scratch folder.";
  const delivery = decision
    ? `Nothing leaves the sandbox without your go, now or once you see the diff. ${howToAnswer(decision)}`
    : work.go && "It has your go.";
  await postNotice(tx, {
    kind: "acceptance",
    to: work.origin,
    work: work.id,
    decision: decision?.id,
    lead: `On it: ${labelOf(work)}`,
    body: work.brief,
    closing: [start, delivery].filter(Boolean).join(" "),
  });
}
