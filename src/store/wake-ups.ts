// A pg-boss job only says "look at this agent". What there is to do stands in Drover's own tables.
// The table `rings` says which node has taken which wake-up.
import type { Transaction } from "kysely";
import { type ConstructorOptions, fromKysely, PgBoss } from "pg-boss";
import type { AgentId } from "../core/ids.ts";
import { log } from "../core/log.ts";
import type { Tables } from "./schema.ts";

const QUEUE = "drover-agents";
const WAKE_UPS_PER_FETCH = 50;

type Db = Transaction<Tables>;

export interface WakeUp {
  id: string;
  agent: AgentId;
}

export class WakeUps {
  readonly #boss: PgBoss;

  static async open(options: ConstructorOptions): Promise<WakeUps> {
    // A node's wake-ups are handed back the moment that its session ends, so pg-boss needs no heartbeats or upkeep.
    const boss = new PgBoss({
      ...options,
      schema: "drover_boss",
      supervise: false,
      schedule: false,
      registerInstance: false,
    });
    boss.on("error", (error) => log.warn(`pg-boss: ${error.message}`));
    await boss.start();
    // `stately` allows one wake-up being answered and one waiting, so mail that comes during a run is not missed.
    await boss.createQueue(QUEUE, { policy: "stately" });
    // Fills pg-boss's cache of queues now: inside a transaction, that query would wait for the embedded connection.
    await boss.findJobs(QUEUE, { key: "" });
    return new WakeUps(boss);
  }

  private constructor(boss: PgBoss) {
    this.#boss = boss;
  }

  async add(db: Db, agent: AgentId): Promise<void> {
    // `send` would dedupe against a job that can be taken before we commit.
    await this.#boss.upsert(QUEUE, { agent }, { singletonKey: agent, ...within(db) });
  }

  async take(db: Db, node: string): Promise<{ wakeUps: WakeUp[]; hasMore: boolean }> {
    const jobs = await this.#boss.fetch<Pick<WakeUp, "agent">>(QUEUE, { batchSize: WAKE_UPS_PER_FETCH, ...within(db) });
    const wakeUps = jobs.map(({ id, data }) => ({ id, agent: data.agent }));
    if (wakeUps.length > 0)
      await db
        .insertInto("rings")
        .values(wakeUps.map((wakeUp) => ({ ...wakeUp, node })))
        .execute();
    return { wakeUps, hasMore: wakeUps.length === WAKE_UPS_PER_FETCH };
  }

  async dismiss(db: Db, wakeUps: WakeUp[]): Promise<void> {
    const ids = wakeUps.map((wakeUp) => wakeUp.id);
    if (ids.length === 0) return;
    await this.#boss.deleteJob(QUEUE, ids, within(db));
    await db.deleteFrom("rings").where("id", "in", ids).execute();
  }

  /** The nodes that have taken any. */
  async holders(db: Db): Promise<string[]> {
    return (await db.selectFrom("rings").select("node").distinct().execute()).map(({ node }) => node);
  }

  /** Wakes again the agents that this node was running, except those that it `keeps`. */
  async handBack(tx: { db: Db; wake(agent: AgentId): void }, node: string, keeps: WakeUp[] = []): Promise<void> {
    const kept = new Set(keeps.map(({ id }) => id));
    const taken = await tx.db.selectFrom("rings").select(["id", "agent"]).where("node", "=", node).execute();
    const wakeUps = taken.filter(({ id }) => !kept.has(id));
    await this.dismiss(tx.db, wakeUps);
    for (const { agent } of wakeUps) tx.wake(agent);
  }

  close(): Promise<void> {
    return this.#boss.stop({ graceful: false });
  }
}

function within(db: Db): { db: ReturnType<typeof fromKysely> } {
  return { db: fromKysely(db.withoutPlugins()) };
}
