// A transcript is append-only, and every request is derived from it.

import { shownIn } from "../context/held.ts";
import type { Agent, Checkpoint, Entry, Passage } from "../core/agents.ts";
import { ORDERS } from "../core/agents.ts";
import type { EntryId } from "../core/ids.ts";
import { newId, ROUTER } from "../core/ids.ts";
import type { JobResult } from "../core/jobs.ts";
import type { Tx } from "../store/store.ts";
import { updateAgent } from "./agents.ts";

export const SKIPPED = "Skipped, not run";

export async function append(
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

/** Only the Router has a transcript per audience. */
export function transcriptOf({ db }: Tx, { id, audience }: Agent) {
  const entries = db.selectFrom("entries").where("agent", "=", id);
  return id === ROUTER ? entries.where("audience", "=", audience) : entries;
}

/** The latest checkpoint, and all that came after it. */
export async function loadWindow(tx: Tx, agent: Agent, upTo?: number): Promise<Entry[]> {
  let transcript = transcriptOf(tx, agent);
  if (upTo !== undefined) transcript = transcript.where("seq", "<=", upTo);
  const start = transcript
    .where("checkpoint", "=", true)
    .select(({ fn, lit }) => fn.coalesce(fn.max("seq"), lit(0)).as("seq"));
  const rows = await transcript.select(["id", "body"]).where("seq", ">=", start).orderBy("seq").execute();
  return rows.flatMap(({ id, body }) => (body.kind === "checkpoint" ? body.entries : { id, ...body }));
}

/** Its window starts afresh, from what it has been told to do. */
export async function keepOnlyOrders(tx: Tx, agent: Agent): Promise<void> {
  const entries = (await loadWindow(tx, agent)).filter(
    (entry) => entry.kind === "mail" && [...ORDERS, "trouble"].includes(entry.mail),
  );
  if (entries.length > 0) await append(tx, agent, { kind: "checkpoint", entries });
}

/** Gives the first open call its result. */
export async function answerCall(tx: Tx, agent: Agent, { ok, text }: JobResult, needsLook = true): Promise<void> {
  const [call, ...calls] = agent.calls;
  if (!call) throw new Error(`${agent.id} has no open call`);
  await append(tx, agent, { kind: "result", call: call.id, tool: call.tool, ok, text });
  await updateAgent(tx, agent, { calls, awaiting: null, due: agent.due || needsLook });
}

/** Providers refuse a transcript in which a call has no result. */
export async function skipCalls(tx: Tx, agent: Agent, why: string): Promise<void> {
  while (agent.calls.length > 0) await answerCall(tx, agent, { ok: false, text: `${SKIPPED}: ${why}.` });
}

/** Tells the model that its answer will not do, unless it has been told already. Returns whether it was told now. */
export async function warnOnce(tx: Tx, agent: Agent, text: string): Promise<boolean> {
  if (agent.warned) return false;
  await append(tx, agent, { kind: "mail", mail: "note", text });
  await updateAgent(tx, agent, { warned: true, due: true });
  return true;
}
