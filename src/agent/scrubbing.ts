// The one exception to a transcript being append-only, beside retention: what has been deleted, or is to be forgotten.

import { gapEntry } from "../context/compaction.ts";
import { markChanged, reindex } from "../context/indexing.ts";
import { blanked } from "../context/phrases.ts";
import type { Forgotten } from "../context/scrubbing.ts";
import { scrub, withoutThoughts } from "../context/scrubbing.ts";
import { CLOCK_SLACK_MS, showsAny, within } from "../context/spread.ts";
import type { Agent, Entry, Passage } from "../core/agents.ts";
import { isBoard } from "../core/agents.ts";
import type { Audience } from "../core/authority.ts";
import type { AgentId, EventId, SummaryId, WorkId } from "../core/ids.ts";
import { FORGOTTEN } from "../core/messages.ts";
import { isAmong } from "../store/filters.ts";
import { inPages } from "../store/pages.ts";
import type { Tx } from "../store/store.ts";
import { getAgent, halt, isPerAudience } from "./agents.ts";
import { dropPictures } from "./pictures.ts";
import { eraseSummaries } from "./summaries.ts";

export async function scrubTranscripts(tx: Tx, forgotten: Forgotten): Promise<void> {
  /** The summaries that each transcript has lost, from the first entry that changes. */
  const touched = new Map<string, SummaryId[]>();
  const awaitsAnswer = new Set<string>();
  const scrubNext = <Kind extends Passage>(passage: Kind, transcript: string, isAfter: boolean): Kind => {
    const clean = scrub(passage, forgotten, awaitsAnswer.has(transcript));
    if (passage.kind === "answer") awaitsAnswer.delete(transcript);
    else if (clean !== passage) awaitsAnswer.add(transcript);
    return isAfter ? withoutThoughts(clean) : clean;
  };

  const owners = new Map<AgentId, Agent>();
  const entries = tx.db.selectFrom("entries").selectAll().where(within(forgotten.spread, "agent"));
  for await (const { id, agent, audience, body, at } of inPages(entries)) {
    // It may retell them in a title or a timer, and the next request reads the tables anew.
    if (isBoard(body)) {
      await tx.db.deleteFrom("entries").where("id", "=", id).execute();
      continue;
    }
    const owner = owners.get(agent) ?? (await getAgent(tx, agent));
    owners.set(agent, owner);
    const transcript = `${agent} ${isPerAudience(owner) ? audience : ""}`;
    const erased = touched.get(transcript);
    if (body.kind === "checkpoint" && !erased) continue;
    const clean =
      body.kind === "checkpoint"
        ? { ...body, entries: body.entries.map((entry) => gapFor(entry, erased) ?? scrubNext(entry, id, true)) }
        : scrubNext(body, transcript, erased !== undefined);
    if (clean === body) continue;
    await tx.db.updateTable("entries").set({ body: clean }).where("id", "=", id).execute();
    if (erased) continue;
    const summaries = await eraseSummaries(tx, { ...owner, audience }, new Date(+at - CLOCK_SLACK_MS));
    touched.set(transcript, summaries);
    await reindex(tx, summaries);
    await askAgain(tx, { id: agent, audience });
  }
}

/** The originals of an erased summary can still be recalled. */
function gapFor(entry: Entry, erased: SummaryId[] = []): Entry | undefined {
  const summary = entry.kind === "mail" && entry.mail === "summary" && erased.find((id) => entry.text.includes(id));
  return summary ? gapEntry(summary) : undefined;
}

/** An answer that is on its way was written from the words that are now gone, so it is discarded. */
async function askAgain(tx: Tx, { id, audience }: Pick<Agent, "id" | "audience">): Promise<void> {
  const agent = await getAgent(tx, id);
  if (!agent.due || (isPerAudience(agent) && agent.audience !== audience)) return;
  await halt(tx, id);
  tx.wake(id);
}

/** Agents with no work item read an outsider's text only in a turn that is thrown away, so nothing else of theirs changes. */
export async function scrubThrownAway(tx: Tx, ids: string[]): Promise<void> {
  const rows = await tx.db
    .selectFrom("entries")
    .selectAll()
    .where(showsAny(ids))
    .where("agent", "in", agentsWithoutWork(tx))
    .execute();
  for (const { id, agent, audience, body } of rows) {
    if (body.kind !== "result") continue;
    await tx.db
      .updateTable("entries")
      .set({ body: { ...body, text: FORGOTTEN } })
      .where("id", "=", id)
      .execute();
    await askAgain(tx, { id: agent, audience });
  }
}

function agentsWithoutWork({ db }: Tx) {
  return db.selectFrom("agents").select("id").where("work", "is", null);
}

/** Unhandled mail is also closed, unless it is for the agent of a work item, which may be waiting for it. */
export async function eraseMailFrom(tx: Tx, sources: EventId[]): Promise<void> {
  const mail = tx.db.updateTable("mail").where(isAmong("source", sources));
  await mail.set({ text: FORGOTTEN }).execute();
  await mail
    .set({ state: "closed" })
    .where("agent", "in", agentsWithoutWork(tx))
    .where("state", "in", ["waiting", "taken"])
    .execute();
}

export async function scrubMail({ db }: Tx, { phrases, spread }: Forgotten): Promise<void> {
  const mail = db.selectFrom("mail").select(["seq", "text"]).where(within(spread, "agent"));
  for await (const { seq, text } of inPages(mail)) {
    const clean = phrases.strikeFrom(text);
    if (clean !== text) await db.updateTable("mail").set({ text: clean }).where("seq", "=", seq).execute();
  }
}

/** One that has not ended must run as it was meant. */
export async function scrubJobs(tx: Tx, { phrases, spread }: Forgotten): Promise<void> {
  const ended = tx.db.selectFrom("jobs").select(["seq", "id", "task", "output"]).where("state", "=", "ended");
  for await (const { id, task, output } of inPages(ended.where(within(spread, "work")))) {
    const clean = phrases.strikeWithin({ task, output });
    if (!clean) continue;
    await tx.db.updateTable("jobs").set(clean).where("id", "=", id).execute();
    if (task.kind === "command") await markChanged(tx, [id]);
  }
}

/** An agent's whole conversation with one audience. */
export async function eraseTranscript(tx: Tx, agent: AgentId, audience: Audience): Promise<void> {
  const mail = tx.db.updateTable("mail").where("agent", "=", agent).where("audience", "=", audience);
  await mail.set({ text: FORGOTTEN, state: "closed" }).execute();
  await tx.db.deleteFrom("entries").where("agent", "=", agent).where("audience", "=", audience).execute();
  await reindex(tx, await eraseSummaries(tx, { ...(await getAgent(tx, agent)), audience }, new Date(0)));
}

/** All that the agents of work that has ended have heard, said and run. */
export async function eraseAgentsOf(tx: Tx, work: WorkId): Promise<void> {
  const { db } = tx;
  const atRest = db.updateTable("agents").set({ calls: [], awaiting: null, due: false }).where("work", "=", work);
  for (const agent of await atRest.returning(["id", "work", "audience"]).execute()) {
    await db.deleteFrom("entries").where("agent", "=", agent.id).execute();
    await db.deleteFrom("mail").where("agent", "=", agent.id).execute();
    await reindex(tx, await eraseSummaries(tx, agent, new Date(0)));
  }
  await dropPictures(tx, { work });
  const jobs = db
    .selectFrom("jobs")
    .select(["seq", "id", "task"])
    .where("work", "=", work)
    .where("state", "=", "ended");
  for await (const { id, task } of inPages(jobs)) {
    await db
      .updateTable("jobs")
      .set({ task: blanked(task), output: FORGOTTEN })
      .where("id", "=", id)
      .execute();
    if (task.kind === "command") await reindex(tx, [id]);
  }
}
