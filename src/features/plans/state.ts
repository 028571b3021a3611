// What is kept of a plan, beside its work item and those of its tasks.

import { wordsIn } from "../../context/words.ts";
import type { WorkId } from "../../core/ids.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import type { Proposal } from "./proposal.ts";

declare module "../../store/schema.ts" {
  interface Tables {
    plans: { work: WorkId; state: Plan };
  }
}

export interface AgreedTask {
  key: string;
  work: WorkId;
  /** The keys of the tasks that it needs. */
  after: string[];
  /** It has had its second try, or is a piece of one that has failed. */
  isRetried: boolean;
  /** Its Worker is still to hear its new brief, once it is up to date with the tasks under it. */
  isCorrectionDue?: boolean;
}

export interface Plan {
  /** None until its first go. */
  tasks: AgreedTask[];
  /** What each Worker is told beside its brief. */
  context: string;
  /** It waits for a go. */
  proposal: Proposal | null;
  /** Why its Planner is at work: for what a person has said, or for news from its tasks. */
  turn: "person" | "news" | null;
}

export async function planOf({ db }: Tx, { id }: Pick<Work, "id">): Promise<Plan> {
  return (await db.selectFrom("plans").select("state").where("work", "=", id).executeTakeFirstOrThrow()).state;
}

export async function insertPlan({ db }: Tx, { id }: Work): Promise<void> {
  const state: Plan = { tasks: [], context: "", proposal: null, turn: "person" };
  await db.insertInto("plans").values({ work: id, state }).execute();
}

export async function updatePlan(tx: Tx, work: Pick<Work, "id">, changes: Partial<Plan>): Promise<void> {
  const state = { ...(await planOf(tx, work)), ...changes };
  await tx.db.updateTable("plans").set({ state }).where("work", "=", work.id).execute();
}

export const PLAN_WORDS = wordsIn("plans", { state: ["tasks", "context", "proposal"] }, { goesWith: "nothing" });
