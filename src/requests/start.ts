// From a request to work items.

import { createAgent } from "../agent/agents.ts";
import { post } from "../agent/mailbox.ts";
import { briefOncePinned } from "../changes/briefing.ts";
import { refreshGo } from "../changes/go-decision.ts";
import { isCoveredByGoRule } from "../changes/go-rules.ts";
import { insertChange } from "../changes/writer.ts";
import { chooseHost } from "../cluster/placement.ts";
import type { Agent } from "../core/agents.ts";
import type { Cause } from "../core/authority.ts";
import { readableBy } from "../core/authority.ts";
import { newId, type WorkId } from "../core/ids.ts";
import { clip, count, lines, paragraphs } from "../core/text.ts";
import type { Work, WorkRow } from "../core/work.ts";
import { canDeliver, readerOf } from "../core/work.ts";
import { allRules } from "../decisions/standing-rules.ts";
import { REQUESTED } from "../store/filters.ts";
import { nextNumber } from "../store/numbers.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { releaseFollowers } from "../work/followers.ts";
import { kindOf, TASK, type WorkKind, wasOrdered } from "../work/kinds.ts";
import { briefOnMemories } from "../work/memories.ts";
import { requeue } from "../work/queue.ts";
import { isRoutine } from "../work/silence.ts";
import { insertWork } from "../work/writer.ts";

export interface NewWork extends Pick<Work, "title" | "brief" | "intent" | "repo" | "start" | "urgent"> {
  after?: WorkId[];
  sharedWith?: Work["sharedWith"];
  /** Without it, an ordinary task. */
  kind?: WorkKind;
  category?: string;
  /** Several Workers will have their say on it, one after the other. */
  isStaged?: boolean;
  /** What follows the brief, in place of the usual line on how to report. */
  instructions?: string;
  /** Stores what its kind keeps on it, before anything else happens to it. */
  onCreated?(tx: Tx, work: Work): Promise<void>;
}

/** What sets work that nobody has asked for apart, from the start. */
export interface Particulars
  extends Partial<Pick<Work, "group" | "plan" | "allowedHosts" | "standing" | "isPublic" | "host">> {
  hasGo?: boolean;
  role?: Agent["role"];
  /** Whose spending its calls are. */
  payer?: string;
}

const PLAIN_CATEGORY = "quick";

const INTENTS = {
  think:
    "This is a `think` task: find the answer and report it as `answer`. Nothing that you change in a repository is delivered.",
  execute: "This is an `execute` task: make the change and report `done`.",
};

/** It joins the work that its cause has started already. */
export async function startWork(tx: Tx, cause: Cause, wanted: NewWork): Promise<Work> {
  const hasGo = await comesWithGo(tx, cause, wanted);
  const group = wanted.kind?.hasTasks ? undefined : await groupStartedBy(tx, cause);
  const work = await createWork(tx, cause, wanted, { hasGo, ...(group && { group }) });
  await beginOrdered(tx, work, wanted);
  if (work.after.length > 0) await releaseFollowers(tx);
  await briefOncePinned(tx, await getWork(tx, work.id));
  return work;
}

/** Begins work that somebody has asked for. `context` follows its brief. */
export async function beginOrdered(tx: Tx, work: Work, { instructions }: NewWork, context?: string): Promise<void> {
  await beginWork(
    tx,
    work,
    context ?? false,
    instructions ?? INTENTS[work.intent],
    isRoutine(work) &&
      "It recurs, and nobody is waiting. If all is as it should be and you have changed nothing, the whole text of your report is `nothing`.",
    work.audience === "public" && "It was asked for in public, and your reports are posted there.",
  );
  await refreshGo(tx, work);
}

async function groupStartedBy(tx: Tx, { id }: Cause): Promise<WorkId | undefined> {
  const started = tx.db.selectFrom("work").select(["group", "kind"]).where("cause", "=", id).where("plan", "is", null);
  const others = await started.where(REQUESTED).where(wasOrdered(tx)).execute();
  return others.find((other) => !kindOf(tx, other).hasTasks)?.group;
}

export async function comesWithGo(tx: Tx, cause: Cause, wanted: Pick<NewWork, "repo" | "category">): Promise<boolean> {
  return (cause.kind === "event" && cause.go) || isCoveredByRule(tx, cause, wanted);
}

export async function isCoveredByRule(
  tx: Tx,
  cause: Pick<Cause, "id" | "origin" | "tainted">,
  { repo, category = PLAIN_CATEGORY }: Pick<NewWork, "repo" | "category">,
): Promise<boolean> {
  return isCoveredByGoRule({ ...cause, cause: cause.id, repo, category }, await allRules(tx));
}

/** Gives its Worker the brief, followed by these paragraphs, and queues it. */
export async function beginWork(tx: Tx, work: Work, ...instructions: (string | false)[]): Promise<void> {
  const text = paragraphs(
    `Your task, ${work.id}: ${work.title}`,
    work.brief,
    await listAttachments(tx, work),
    ...instructions,
  );
  await post(tx, {
    agent: work.worker,
    audience: work.origin.audience,
    kind: "brief",
    text,
    about: [work.cause],
    urgency: "ride",
  });
  await briefOnMemories(tx, work);
  await requeue(tx, work);
}

export async function createWork(
  tx: Tx,
  { id: cause, origin, tainted }: Pick<Cause, "id" | "origin" | "tainted">,
  wanted: NewWork,
  { hasGo = false, role = "worker", payer = origin.person.id, ...particulars }: Particulars,
): Promise<Work> {
  const {
    title,
    brief,
    intent,
    repo,
    start,
    urgent,
    after = [],
    sharedWith = null,
    kind = TASK,
    category = PLAIN_CATEGORY,
  } = wanted;
  const id = newId("wrk");
  const go = hasGo && canDeliver(wanted) && !tainted;
  const row: WorkRow = {
    ...{ id, title, brief, intent, repo, start, urgent, after, sharedWith, category, cause, origin, tainted },
    number: await nextNumber(tx),
    kind: kind.name,
    standing: "requested",
    group: id,
    plan: null,
    owesBriefing: kind.isBriefed && !origin.isRoutine && !particulars.plan,
    untoldSince: null,
    host: await chooseHost(tx, repo),
    worker: newId("agt"),
    audience: go && origin.audience !== "public" ? "team" : origin.audience,
    isPublic: origin.audience === "public",
    heardAt: null,
    base: null,
    allowedHosts: [],
    round: null,
    repairs: 0,
    tips: [],
    phase: { name: "queued" },
    result: null,
    question: null,
    state: "queued",
    waitingOn: null,
    endedAt: null,
    restingSince: null,
    ...particulars,
  };
  await insertWork(tx, row);
  const work = { ...row, change: await insertChange(tx, row, go) };
  await createAgent(tx, { id: work.worker, role, work: id, audience: origin.audience, person: payer });
  await wanted.onCreated?.(tx, work);
  return work;
}

/** An outsider's are opened only on purpose, by an id that the Router passes on. */
async function listAttachments({ db }: Tx, work: Work): Promise<string | false> {
  const files = await db
    .selectFrom("attachments")
    .innerJoin("events", "events.id", "attachments.event")
    .select(["attachments.id", "name", "bytes"])
    .where("event", "=", work.origin.event)
    .where("tainted", "=", false)
    .where("attachments.audience", "in", readableBy(readerOf(work)))
    .where("name", "<>", "original.eml")
    .orderBy("attachments.seq")
    .execute();
  const named = files.map(({ id, name, bytes }) => `- ${id}: ${clip(name, 100)}, ${count(bytes, "byte")}`);
  return (
    files.length > 0 &&
    lines(
      "The request came with these files. `recall` reads one, and `open_attachment` puts it into your sandbox:",
      ...named,
    )
  );
}
