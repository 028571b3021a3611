// A transcript is append-only, and every request is derived from it.

import { sql } from "kysely";
import { shownIn } from "../context/held.ts";
import type { Agent, CallResult, Checkpoint, Entry, Passage } from "../core/agents.ts";
import { isBoard, ORDERS } from "../core/agents.ts";
import type { EntryId } from "../core/ids.ts";
import { newId } from "../core/ids.ts";
import type { Tx } from "../store/store.ts";
import type { Transcript } from "./agents.ts";
import { isPerAudience, updateAgent } from "./agents.ts";

export function append(tx: Tx, agent: Agent, ...passages: (Passage & { id?: EntryId })[]): Promise<void> {
  return insert(tx, agent, ...passages);
}

/** The only way to change what an agent's requests begin with. Returns the new window, which has no board yet. */
export async function startWindow(tx: Tx, agent: Agent, kept: Entry[]): Promise<Entry[]> {
  // A board only copies the tables, so nothing is lost with it.
  const boards = windowRows(tx, agent).select("seq").where(sql`body ->> 'mail'`, "=", "board");
  await tx.db.deleteFrom("entries").where("seq", "in", boards).execute();
  const entries = kept.filter((entry) => !isBoard(entry));
  await insert(tx, agent, { kind: "checkpoint", entries });
  return entries;
}

async function insert(
  { db }: Tx,
  { id: agent, audience }: Agent,
  ...bodies: ((Passage | Checkpoint) & { id?: EntryId })[]
): Promise<void> {
  const rows = bodies.map(({ id = newId("ent"), ...body }) => ({
    id,
    agent,
    audience,
    checkpoint: body.kind === "checkpoint",
    shows: showsOf(body),
    body,
  }));
  await db.insertInto("entries").values(rows).execute();
}

function showsOf(body: Passage | Checkpoint): string[] | null {
  const ids = "text" in body ? shownIn(body.text) : [];
  return ids.length > 0 ? ids : null;
}

export function transcriptOf({ db }: Tx, agent: Transcript) {
  const entries = db.selectFrom("entries").where("agent", "=", agent.id);
  return isPerAudience(agent) ? entries.where("audience", "=", agent.audience) : entries;
}

/** The latest checkpoint, and all that came after it. */
function windowRows(tx: Tx, agent: Agent, upTo?: number) {
  let transcript = transcriptOf(tx, agent);
  if (upTo !== undefined) transcript = transcript.where("seq", "<=", upTo);
  const start = transcript
    .where("checkpoint", "=", true)
    .select(({ fn, lit }) => fn.coalesce(fn.max("seq"), lit(0)).as("seq"));
  return transcript.where("seq", ">=", start);
}

export async function loadWindow(tx: Tx, agent: Agent, upTo?: number): Promise<Entry[]> {
  const rows = await windowRows(tx, agent, upTo).select(["id", "body"]).orderBy("seq").execute();
  return rows.flatMap(({ id, body }) => (body.kind === "checkpoint" ? body.entries : { id, ...body }));
}

/** From the start of its last few `answers`, also what has left the window. */
export async function recentEntries(tx: Tx, agent: Agent, answers: number): Promise<Entry[]> {
  const transcript = transcriptOf(tx, agent);
  const latest = transcript
    .select("seq")
    .where(sql`body ->> 'kind'`, "=", "answer")
    .orderBy("seq", "desc")
    .limit(answers);
  const start = sql<number>`(select min(seq) from ${latest} as latest)`;
  const rows = await transcript.select(["id", "body"]).where("seq", ">=", start).orderBy("seq").execute();
  return rows.flatMap(({ id, body }) => (body.kind === "checkpoint" ? [] : { id, ...body }));
}

/** Its window starts afresh, from what it has been told to do. */
export async function keepOnlyOrders(tx: Tx, agent: Agent): Promise<void> {
  const entries = (await loadWindow(tx, agent)).filter(
    (entry) => entry.kind === "mail" && [...ORDERS, "trouble"].includes(entry.mail),
  );
  if (entries.length > 0) await startWindow(tx, agent, entries);
}

/** Gives the first open call its result. */
export async function answerCall(tx: Tx, agent: Agent, result: CallResult, needsLook = true): Promise<void> {
  const [call, ...calls] = agent.calls;
  if (!call) throw new Error(`${agent.id} has no open call`);
  await append(tx, agent, { kind: "result", call: call.id, tool: call.tool, ...result });
  await updateAgent(tx, agent, { calls, awaiting: null, due: agent.due || needsLook });
}

/** Providers refuse a transcript in which a call has no result. */
export async function skipCalls(tx: Tx, agent: Agent, why: string): Promise<void> {
  while (agent.calls.length > 0) await skipCall(tx, agent, why);
}

export function skipCall(tx: Tx, agent: Agent, why: string): Promise<void> {
  return answerCall(tx, agent, { ok: false, isSkipped: true, text: `Skipped, not run: ${why}.` });
}

/** The tools whose calls in its latest answer have failed. */
export async function failedInAnswer(tx: Tx, agent: Agent): Promise<string[]> {
  const transcript = transcriptOf(tx, agent);
  const answer = transcript.select("seq").where(sql`body ->> 'kind'`, "=", "answer").orderBy("seq", "desc").limit(1);
  const results = transcript.select(sql<string>`body ->> 'tool'`.as("tool")).where("seq", ">", answer);
  return (await results.where(sql`body ->> 'ok'`, "=", "false").execute()).map(({ tool }) => tool);
}

/** Stands for its present window. */
export async function windowNumberOf(tx: Tx, agent: Agent): Promise<number> {
  const latest = transcriptOf(tx, agent).select("seq").where("checkpoint", "=", true).orderBy("seq", "desc").limit(1);
  return (await latest.executeTakeFirst())?.seq ?? 0;
}

/** Tells the model that its answer will not do, unless it has been told already. Returns whether it was told now. */
export async function warnOnce(tx: Tx, agent: Agent, text: string): Promise<boolean> {
  if (agent.warned) return false;
  await append(tx, agent, { kind: "mail", mail: "note", text });
  await updateAgent(tx, agent, { warned: true, due: true });
  return true;
}
