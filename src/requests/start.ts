import { createAgent } from "../agent/agents.ts";
import { post } from "../agent/mailbox.ts";
import { briefOncePinned } from "../changes/briefing.ts";
import { canDeliver } from "../changes/clearance.ts";
import { audienceAfterGo } from "../changes/delivery.ts";
import { refreshGo } from "../changes/go-decision.ts";
import { chooseHost } from "../cluster/placement.ts";
import { isAway } from "../cluster/roster.ts";
import type { Cause, Origin } from "../core/authority.ts";
import type { Guess } from "../core/guesses.ts";
import { roomOf } from "../core/guesses.ts";
import { newId } from "../core/ids.ts";
import type { Event } from "../core/messages.ts";
import { paragraphs } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { allRules, isCoveredByGoRule } from "../decisions/standing-rules.ts";
import { GUESSES } from "../model/spending.ts";
import type { Tx } from "../store/store.ts";
import { getWork, insertWork, moveTo, nextNumber } from "../work/items.ts";
import { briefOnMemories } from "../work/memories.ts";
import { releaseFollowers } from "../work/neighbours.ts";
import { findBase } from "../work/queue.ts";
import { isRoutine } from "../work/silence.ts";

export type NewWork = Pick<Work, "title" | "brief" | "intent" | "repo" | "start" | "urgent" | "pipeline" | "after"> &
  Partial<Pick<Work, "sharedWith">>;

const INTENTS = {
  think:
    "This is a `think` task: find the answer and report it as `answer`. Nothing that you change in a repository is delivered.",
  execute: "This is an `execute` task: make the change and report `done`.",
};

const NEW_GUESS = {
  retries: 0,
  begunAt: null,
  readyAt: null,
  reproduction: null,
  brokenAt: null,
  action: null,
  surfacedAt: null,
  outcome: null,
  settledAt: null,
} satisfies Partial<Guess>;

/** Several orders are one request that spans repositories, with one briefing and one go. */
export async function startWork(tx: Tx, cause: Cause, [first, ...rest]: [NewWork, ...NewWork[]]): Promise<Work[]> {
  const hasGo = await comesWithGo(tx, cause, [first, ...rest]);
  const oldest = await createWork(tx, cause, first, hasGo);
  const group = [oldest];
  for (const order of rest) group.push(await createWork(tx, cause, order, hasGo, { group: oldest.id }));
  for (const work of group) {
    const others = group.filter((other) => other !== work);
    const text = paragraphs(
      `Your task, ${work.id}: ${work.title}`,
      work.brief,
      ...others.map(
        ({ repo, brief }) =>
          `At the same time, another Worker does this in ${repo?.name}. Fit your part to it:\n${brief}`,
      ),
      !work.pipeline && INTENTS[work.intent],
      isRoutine(work) &&
        "It recurs, and nobody is waiting. If all is as it should be and you have changed nothing, the whole text of your report is `nothing`.",
      work.audience === "public" && "It was asked for in public, and your reports are posted there.",
    );
    await post(tx, {
      agent: work.worker,
      audience: cause.origin.audience,
      kind: "brief",
      text,
      about: [cause.id],
      urgency: "ride",
    });
    await briefOnMemories(tx, work);
    if (work.after) await moveTo(tx, work, "waiting", "work");
    else if (work.repo) await findBase(tx, work);
  }
  await refreshGo(tx, oldest);
  if (oldest.after) await releaseFollowers(tx);
  await briefOncePinned(tx, await getWork(tx, oldest.id));
  return group;
}

export async function comesWithGo(
  tx: Tx,
  cause: Cause,
  orders: Pick<NewWork, "repo" | "pipeline">[],
): Promise<boolean> {
  if (cause.kind === "event" && cause.go) return true;
  const rules = await allRules(tx);
  return orders.every(({ repo, pipeline }) => isCoveredByGoRule({ ...cause, cause: cause.id, repo, pipeline }, rules));
}

/** Whoever `origin` is for, its Worker reads only what the event's own audience may. */
export async function startGuess(
  tx: Tx,
  { id, tainted, audience, address }: Event,
  origin: Origin,
  order: NewWork,
  instructions: string,
  fields: Pick<Guess, "policy" | "check" | "staleAt">,
): Promise<void> {
  const guess = { ...NEW_GUESS, ...fields, room: roomOf(address), events: [id] };
  const sharedWith = audience !== origin.audience && (audience === "public" || audience === "team") ? audience : null;
  const work = await createWork(tx, { id, origin, tainted }, order, false, {
    guess,
    sharedWith,
    isPublic: audience === "public",
  });
  const text = paragraphs(`Your task, ${work.id}: ${work.title}`, work.brief, instructions);
  await post(tx, { agent: work.worker, audience: origin.audience, kind: "brief", text, about: [id], urgency: "ride" });
  await briefOnMemories(tx, work);
  if (work.repo) await findBase(tx, work);
}

async function createWork(
  tx: Tx,
  cause: Pick<Cause, "id" | "origin" | "tainted">,
  order: NewWork,
  hasGo: boolean,
  particulars: Partial<Work> = {},
): Promise<Work> {
  const { origin, tainted } = cause;
  const id = newId("wrk");
  const go = hasGo && canDeliver(order) && !tainted;
  const work: Work = {
    ...order,
    id,
    group: id,
    cause: cause.id,
    origin,
    tainted,
    isPublic: origin.audience === "public",
    sharedWith: order.sharedWith ?? null,
    heardAt: null,
    number: await nextNumber(tx),
    host: await chooseHost(tx, order.repo),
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
    pull: null,
    round: null,
    troubles: [],
    lessons: [],
    repairs: 0,
    guess: null,
    records: [],
    stakes: null,
    ratifiedCommit: null,
    changed: [],
    overlapsWith: [],
    ...particulars,
  };
  await insertWork(tx, work);
  if (await isAway(tx, work.host)) await moveTo(tx, work, "queued");
  await createAgent(tx, {
    id: work.worker,
    role: work.guess ? "speculation" : "worker",
    work: id,
    audience: origin.audience,
    person: work.guess ? GUESSES : origin.person.id,
  });
  return work;
}
