import { imagesWith } from "../context/window/images.ts";
import type { Agent, Mail, Passage } from "../core/agents.ts";
import type { Audience } from "../core/authority.ts";
import type { AgentId, EventId, ReportId, WorkId } from "../core/ids.ts";
import { estimateTokens } from "../model/prices.ts";
import type { Tx } from "../store/store.ts";
import { updateAgent } from "./agents.ts";
import { append } from "./transcript.ts";

const BATCH_ITEMS = 25;

export type NewMail = Omit<Mail, "state" | "source" | "person" | "about"> &
  Partial<Pick<Mail, "source" | "person" | "about">>;

export async function post(tx: Tx, mail: NewMail): Promise<void> {
  await tx.db
    .insertInto("mail")
    .values({ source: null, person: null, about: [], ...mail, state: "waiting" })
    .execute();
  if (mail.urgency !== "ride") tx.wake(mail.agent);
}

export function waitingMail({ db }: Tx, agent: AgentId): Promise<Pick<Mail, "kind" | "urgency" | "audience">[]> {
  const query = db.selectFrom("mail").select(["kind", "urgency", "audience"]);
  return query.where("agent", "=", agent).where("state", "=", "waiting").orderBy("seq").execute();
}

/** Moves one audience's waiting mail into its transcript, if the mail wakes the agent or it is awake anyway. */
export async function takeMail(
  tx: Tx,
  agent: Agent,
  maxTokens: number,
  backgroundOf?: (batch: Pick<Mail, "source" | "about">[]) => Promise<string | undefined>,
): Promise<void> {
  const first = (await waitingMail(tx, agent.id)).find((mail) => agent.due || mail.urgency !== "ride");
  if (!first) return;
  const waiting = await tx.db
    .selectFrom("mail")
    .select(["seq", "kind", "text", "person", "source", "about", "urgency"])
    .where("agent", "=", agent.id)
    .where("state", "=", "waiting")
    .where("audience", "=", first.audience)
    .orderBy("seq")
    .limit(BATCH_ITEMS)
    .execute();
  // What rides along never crowds out the mail that has woken the agent.
  const waking = agent.due ? 0 : waiting.findIndex(({ urgency }) => urgency !== "ride");
  let tokens = 0;
  const batch = waiting.filter(({ text }, index) => {
    tokens += estimateTokens(text);
    return index === 0 || index === waking || tokens <= maxTokens;
  });

  const rows = batch.map(({ seq }) => seq);
  await tx.db.updateTable("mail").set({ state: "taken" }).where("seq", "in", rows).execute();
  await updateAgent(tx, agent, {
    audience: first.audience,
    person: batch.find(({ person }) => person)?.person ?? agent.person,
    due: true,
    steps: 0,
    warned: false,
  });
  const background = await backgroundOf?.(batch);
  const passages: Passage[] = background ? [{ kind: "mail", mail: "context", text: background }] : [];
  for (const mail of batch) {
    const images = await imagesWith(tx, mail, first.audience);
    passages.push({ kind: "mail", mail: mail.kind, text: mail.text, ...(images.length > 0 && { images }) });
  }
  await append(tx, agent, ...passages);
}

/** From now on the agents of this work item write for another audience. */
export async function readdress({ db }: Tx, work: WorkId, audience: Audience): Promise<void> {
  const agents = db.selectFrom("agents").select("id").where("work", "=", work);
  await db.updateTable("mail").set({ audience }).where("agent", "in", agents).where("state", "=", "waiting").execute();
  await db.updateTable("agents").set({ audience }).where("work", "=", work).execute();
}

/** Those of jobs that no longer concern it. */
export async function dropResults({ db }: Tx, agent: AgentId): Promise<void> {
  await db
    .updateTable("mail")
    .set({ state: "closed" })
    .where((eb) => eb.and({ agent, state: "waiting", kind: "result" }))
    .execute();
}

/** Closes the mail that rides along, except for the latest that is still unread. */
export async function dropRiders({ db }: Tx, agent: AgentId, audience: Audience, kept: number): Promise<void> {
  const riders = { agent, audience, urgency: "ride" } as const;
  const unread = db.selectFrom("mail").where((eb) => eb.and({ ...riders, state: "waiting" }));
  await db
    .updateTable("mail")
    .set({ state: "closed" })
    .where((eb) => eb.and(riders))
    .where("state", "in", ["waiting", "taken"])
    .where("seq", "not in", unread.select("seq").orderBy("seq", "desc").limit(kept))
    .execute();
}

/** Mail that came before a call started has not come first, so it waits for the call's result. */
export async function deferMail({ db }: Tx, agent: AgentId): Promise<void> {
  await db
    .updateTable("mail")
    .set({ urgency: "wake" })
    .where("agent", "=", agent)
    .where("state", "=", "waiting")
    .where("urgency", "=", "interrupt")
    .execute();
}

/** Only what is in one of the states `from`: an event that came twice must not be handled twice. */
export async function moveMail(
  { db }: Tx,
  agent: AgentId,
  sources: (EventId | ReportId)[],
  { from, to }: { from: Mail["state"][]; to: Mail["state"] },
): Promise<void> {
  if (sources.length === 0) return;
  const mail = db.updateTable("mail").where("agent", "=", agent).where("source", "in", sources);
  await mail.where("state", "in", from).set({ state: to }).execute();
}

/** Sets the state of the mail that brought these events and reports. */
export async function markMail(
  { db }: Tx,
  agent: AgentId,
  sources: (EventId | ReportId)[],
  state: Mail["state"],
): Promise<void> {
  if (sources.length === 0) return;
  await db.updateTable("mail").set({ state }).where("agent", "=", agent).where("source", "in", sources).execute();
}
