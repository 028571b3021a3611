// The one exception to a transcript being append-only, beside retention: what has been deleted, or is to be forgotten.

import { gapEntry } from "../context/compaction.ts";
import { refreshIndex } from "../context/indexing.ts";
import { blanked } from "../context/phrases.ts";
import type { Forgotten } from "../context/scrubbing.ts";
import { scrub, withoutThoughts } from "../context/scrubbing.ts";
import { CLOCK_SLACK_MS, showsAny } from "../context/spread.ts";
import type { RowOf } from "../context/words.ts";
import type { Agent, Entry, Passage } from "../core/agents.ts";
import { isBoard } from "../core/agents.ts";
import type { AgentId, EventId, SummaryId, WorkId } from "../core/ids.ts";
import { ROUTER } from "../core/ids.ts";
import type { Job } from "../core/jobs.ts";
import { FORGOTTEN } from "../core/messages.ts";
import { isAmong } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { getAgent, halt, isPerAudience } from "./agents.ts";
import { findJob, killJob } from "./jobs.ts";
import { eraseSummaries } from "./summaries.ts";

/** The longest that an agent is taken to work on one question. */
const TURN_MS = 30 * 60_000;

/** What has become of one transcript so far. */
interface Rewriting {
  agent: AgentId;
  /** When the first entry that changed was made, in milliseconds. */
  since: number;
  /** The summaries that it has lost. */
  summaries: SummaryId[];
  /** The next plain answer is to something that is gone. */
  awaitsAnswer: boolean;
}

function rewritingsOf({ notes }: Forgotten): Record<string, Rewriting> {
  notes.transcripts ??= {};
  return notes.transcripts as Record<string, Rewriting>;
}

/** Whether the agent had read any of it in the turn that began then, or before. */
export function hasRewritten(forgotten: Forgotten, agent: AgentId, at: Date): boolean {
  return Object.values(rewritingsOf(forgotten)).some((each) => each.agent === agent && each.since <= +at + TURN_MS);
}

/** Must be given the entries of a transcript in their order. */
export async function scrubEntry(tx: Tx, entry: RowOf<"entries">, forgotten: Forgotten): Promise<void> {
  const { id, agent, audience, body, at } = entry;
  // It may retell them in a title or a timer, and the next request reads the tables anew.
  if (isBoard(body)) return void (await tx.db.deleteFrom("entries").where("id", "=", id).execute());
  const rewritings = rewritingsOf(forgotten);
  const transcript = agent === ROUTER ? `${agent} ${audience}` : agent;
  const earlier = rewritings[transcript];
  if (body.kind === "checkpoint" && !earlier) return;

  const turn = { awaitsAnswer: body.kind !== "checkpoint" && (earlier?.awaitsAnswer ?? false) };
  const scrubNext = <Kind extends Passage>(passage: Kind): Kind => {
    const clean = scrub(passage, forgotten, turn.awaitsAnswer);
    turn.awaitsAnswer = passage.kind !== "answer" && (turn.awaitsAnswer || clean !== passage);
    return earlier ? withoutThoughts(clean) : clean;
  };
  const clean =
    body.kind === "checkpoint"
      ? { ...body, entries: body.entries.map((each) => gapFor(each, earlier?.summaries) ?? scrubNext(each)) }
      : scrubNext(body);
  if (earlier && body.kind !== "checkpoint") Object.assign(earlier, turn);
  if (clean === body) return;
  await tx.db.updateTable("entries").set({ body: clean }).where("id", "=", id).execute();
  if (earlier) return;
  const owner = { ...(await getAgent(tx, agent)), audience };
  const summaries = await eraseSummaries(tx, owner, new Date(+at - CLOCK_SLACK_MS));
  rewritings[transcript] = { agent, since: +at, summaries, ...turn };
  await askAgain(tx, owner);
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
    .where("state", "in", ["waiting", "taken", "kept"])
    .execute();
}

/** A call that has not begun is not made. What code has yet to do, such as a delivery, must run as it was meant. */
export async function scrubJob(tx: Tx, job: Job, strike: () => Promise<boolean>): Promise<void> {
  if (job.state !== "ended" && !job.agent) return;
  if (!(await strike()) || job.state !== "queued") return;
  const struck = await findJob(tx, job.id);
  if (struck) await killJob(tx, struck, "it held words that were forgotten");
}

/** Of work that has ended. */
export async function eraseJob(tx: Tx, { id, task, state }: Job): Promise<void> {
  if (state !== "ended") return;
  await tx.db
    .updateTable("jobs")
    .set({ task: blanked(task), output: FORGOTTEN })
    .where("id", "=", id)
    .execute();
  await refreshIndex(tx, [id]);
}

/** Of work that has ended. */
export async function dropCalls({ db }: Tx, work: WorkId): Promise<void> {
  await db.updateTable("agents").set({ calls: [], awaiting: null, due: false }).where("work", "=", work).execute();
}
