import type { Agent } from "../core/agents.ts";
import type { AgentId } from "../core/ids.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";

type NewAgent = Pick<Agent, "id" | "role" | "audience"> & Partial<Pick<Agent, "work" | "job" | "depth" | "person">>;

const AT_REST = { calls: [], awaiting: null, due: false, steps: 0, warned: false } satisfies Partial<Agent>;

/** Names one transcript of an agent. */
export type Transcript = Pick<Agent, "id" | "work" | "audience">;

/** An agent of a work item has one transcript, even if the work's audience changes. Any other has one per audience. */
export function isPerAudience({ work }: Pick<Agent, "work">): boolean {
  return work === null;
}

/** Does nothing if the agent exists. */
export async function createAgent({ db }: Tx, agent: NewAgent): Promise<void> {
  await db
    .insertInto("agents")
    .values({
      specialist: null,
      work: null,
      job: null,
      depth: 0,
      epoch: 0,
      person: null,
      cleanUpTo: null,
      ...AT_REST,
      ...agent,
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export function getAgent({ db }: Tx, id: AgentId): Promise<Agent> {
  return db.selectFrom("agents").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
}

/** Changes both the row and `agent`. */
export async function updateAgent({ db }: Tx, agent: Agent, changes: Partial<Agent>): Promise<void> {
  await db.updateTable("agents").set(changes).where("id", "=", agent.id).execute();
  Object.assign(agent, changes);
}

/** Supersedes any run of these agents: from now on, only their returned epochs may commit. */
export async function nextEpochs({ db }: Tx, ids: AgentId[]): Promise<Agent[]> {
  if (ids.length === 0) return [];
  return db
    .updateTable("agents")
    .set((eb) => ({ epoch: eb("epoch", "+", 1) }))
    .where("id", "in", ids)
    .returningAll()
    .execute();
}

/** Aborts the agent's request, and discards its answer if that is already on its way. */
export async function halt(tx: Tx, id: AgentId): Promise<Agent> {
  tx.signal(`halt:${id}`);
  await nextEpochs(tx, [id]);
  return getAgent(tx, id);
}

/** Its Worker takes this role, and all its agents spend on this person's account. */
export async function reassign(
  { db }: Tx,
  { id, worker }: Pick<Work, "id" | "worker">,
  { role, person }: Pick<Agent, "role" | "person">,
): Promise<void> {
  await db.updateTable("agents").set({ person }).where("work", "=", id).execute();
  await db.updateTable("agents").set({ role }).where("id", "=", worker).execute();
}
