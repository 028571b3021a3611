// Work items, and their reports, decisions and jobs.

import { describeState } from "../../core/api/describe.ts";
import { readableBy } from "../../core/authority.ts";
import { commitMessageOf } from "../../core/change-wording.ts";
import type { DecisionId, JobId, ReportId, WorkId } from "../../core/ids.ts";
import { threadAt } from "../../core/messages.ts";
import { fenced, fencedDiff, lines, listed, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { addressOfPull, labelOf } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { selectWork, shownRevision } from "../../store/work.ts";
import type { Described } from "./described.ts";
import { idsOf } from "./described.ts";

export async function describeWork(tx: Tx, id: WorkId): Promise<Described | undefined> {
  const work = await selectWork(tx).where("id", "=", id).executeTakeFirst();
  if (!work) return undefined;
  const revision = await shownRevision(tx, work);
  const text = paragraphs(
    lines(
      `${labelOf(work)}: ${describeState(work)}`,
      work.repo && `Repository: ${work.repo.name}${work.base ? `, from ${work.base.commit}` : ""}`,
      work.change.parents.length > 0 &&
        `It builds on ${listed(work.change.parents)}, and its diff is only its own part.`,
      work.change.delivered && `Branch: ${work.change.delivered.branch}, at ${work.change.delivered.head}`,
      work.change.pull && `Pull request: ${work.change.pull.url} (${work.change.pull.state})`,
    ),
    `Brief: ${work.brief}`,
    await describeTasks(tx, work),
    (await wasCorrectedInPrivate(tx, work)) &&
      "It has since been corrected in private, so it may differ from its brief.",
    work.result && `Result: ${work.result}`,
    work.change.description && `Description: ${commitMessageOf(work.change.description)}`,
    ...(revision?.checks ?? []).map(
      ({ command, output, baseOutput, doubt }) =>
        (baseOutput !== undefined || doubt === "fails") &&
        lines(
          `\`${command}\` fails with the change:`,
          fenced(output),
          baseOutput !== undefined && lines("And on the base commit:", fenced(baseOutput)),
        ),
    ),
    revision?.diff && fencedDiff(revision.diff),
  );
  const { number, at, audience, origin, tainted } = work;
  return {
    kind: "work",
    title: `#${number}`,
    text,
    at,
    links: () => linksOfWork(tx, work),
    audience,
    from: origin,
    tainted,
  };
}

/** Only those that every reader of the plan may read. */
async function describeTasks({ db }: Tx, plan: Work): Promise<string | false> {
  const tasks = await db
    .selectFrom("work")
    .select(["id", "number", "title", "state", "waitingOn"])
    .where("plan", "=", plan.id)
    .where("audience", "in", readableBy(plan.audience))
    .orderBy("seq")
    .execute();
  return (
    tasks.length > 0 && lines("Tasks:", ...tasks.map((task) => `- ${task.id} ${labelOf(task)}: ${describeState(task)}`))
  );
}

async function wasCorrectedInPrivate({ db }: Tx, { worker, audience }: Work): Promise<boolean> {
  const corrections = db
    .selectFrom("mail")
    .innerJoin("events", "events.id", "mail.source")
    .select("mail.seq")
    .where("mail.agent", "=", worker)
    .where("mail.kind", "=", "correction")
    .where("events.audience", "not in", readableBy(audience));
  return (await corrections.executeTakeFirst()) !== undefined;
}

async function linksOfWork({ db }: Tx, work: Work): Promise<(string | null)[]> {
  const {
    id,
    cause,
    worker,
    group,
    change: { pull },
  } = work;
  const children = (table: "reports" | "decisions" | "notices"): Promise<{ id: string }[]> =>
    db.selectFrom(table).select("id").where("work", "=", id).orderBy("seq").execute();
  const corrections = db
    .selectFrom("mail")
    .select("source as id")
    .where("agent", "=", worker)
    .where("source", "is not", null);
  return [
    cause,
    worker,
    pull && threadAt(addressOfPull(work, pull)),
    ...idsOf(
      await corrections.orderBy("seq").$castTo<{ id: string }>().execute(),
      await children("reports"),
      await db.selectFrom("subscriptions").select("thread as id").where("work", "=", id).execute(),
      await db.selectFrom("memories").select("id").where("source", "=", id).orderBy("seq").execute(),
      await db.selectFrom("work").select("id").where("group", "=", group).where("id", "<>", id).execute(),
      await children("decisions"),
      await children("notices"),
    ),
  ];
}

export async function describeReport(tx: Tx, id: ReportId): Promise<Described | undefined> {
  const report = await tx.db.selectFrom("reports").selectAll().where("id", "=", id).executeTakeFirst();
  if (!report) return undefined;
  const { kind, text, facts, at, work } = report;
  return {
    kind: "report",
    title: `${kind}, on ${work}`,
    text: paragraphs(text, facts),
    at,
    links: async () => [work],
    ...(await insideOf(tx, work)),
  };
}

export async function describeDecision(tx: Tx, id: DecisionId): Promise<Described | undefined> {
  const decision = await tx.db.selectFrom("decisions").selectAll().where("id", "=", id).executeTakeFirst();
  if (!decision) return undefined;
  const { number, work, audience, state, answer, answeredIn, at } = decision;
  const { tainted = false, from } = work ? await insideOf(tx, work) : {};
  return {
    kind: "decision",
    title: `number ${number}, ${state}`,
    text: paragraphs(decision.text, answer ? `Answered: ${answer}` : `This decision is ${state}.`),
    at,
    links: async () => [work, answeredIn],
    audience,
    from,
    tainted: tainted || decision.tainted,
  };
}

export async function describeJob(tx: Tx, id: JobId): Promise<Described | undefined> {
  const job = await tx.db.selectFrom("jobs").selectAll().where("id", "=", id).executeTakeFirst();
  if (!job) return undefined;
  const { output, at, work, agent, state, ok } = job;
  return {
    kind: "job",
    title: `output, in ${work}`,
    text: output,
    at,
    links: async () => [work, agent],
    fields: { state, ok },
    ...(await insideOf(tx, work)),
  };
}

/** A go shows the team a work item's brief, diff and result. What went on inside it stays with whoever ordered it. */
export async function insideOf({ db }: Tx, id: WorkId): Promise<Pick<Described, "audience" | "from" | "tainted">> {
  const work = await db.selectFrom("work").select(["origin", "tainted"]).where("id", "=", id).executeTakeFirstOrThrow();
  return { audience: work.origin.audience, from: work.origin, tainted: work.tainted };
}
