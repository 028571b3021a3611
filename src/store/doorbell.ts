// A pg-boss job only says "look at this agent". What there is to do stands in Drover's own tables.
import type { Transaction } from "kysely";
import { type ConstructorOptions, fromKysely, PgBoss } from "pg-boss";
import type { AgentId } from "../core/ids.ts";
import { log } from "../core/log.ts";
import type { Tables } from "./schema.ts";

const QUEUE = "drover-agents";
const RINGS_PER_FETCH = 50;

type Db = Transaction<Tables>;

export interface Ring {
  id: string;
  data: { agent: AgentId };
}

export class Doorbell {
  readonly #boss: PgBoss;

  static async open(options: ConstructorOptions): Promise<Doorbell> {
    // One server has the database to itself and recovers its own rings, so pg-boss needs no upkeep.
    const boss = new PgBoss({
      ...options,
      schema: "drover_boss",
      supervise: false,
      schedule: false,
      registerInstance: false,
    });
    boss.on("error", (error) => log.warn(`pg-boss: ${error.message}`));
    await boss.start();
    // `stately` allows one ring being answered and one waiting, so mail that comes during a run is not missed.
    await boss.createQueue(QUEUE, { policy: "stately" });
    // Fills pg-boss's cache of queues now: inside a transaction, that query would wait for the embedded connection.
    await boss.findJobs(QUEUE, { key: "" });
    return new Doorbell(boss);
  }

  private constructor(boss: PgBoss) {
    this.#boss = boss;
  }

  async ring(db: Db, agent: AgentId): Promise<void> {
    // `send` would dedupe against a job that can be taken before we commit.
    await this.#boss.upsert(QUEUE, { agent }, { singletonKey: agent, ...within(db) });
  }

  async take(db: Db): Promise<{ rings: Ring[]; hasMore: boolean }> {
    const rings = await this.#boss.fetch<Ring["data"]>(QUEUE, { batchSize: RINGS_PER_FETCH, ...within(db) });
    return { rings, hasMore: rings.length === RINGS_PER_FETCH };
  }

  async dismiss(db: Db, rings: Ring[]): Promise<void> {
    const ids = rings.map((ring) => ring.id);
    if (ids.length > 0) await this.#boss.deleteJob(QUEUE, ids, within(db));
  }

  /** Rings again for the agents that were running when the last process ended. */
  async recover(db: Db): Promise<void> {
    const jobs = await this.#boss.findJobs<Ring["data"]>(QUEUE, within(db));
    const interrupted = jobs.filter((job) => job.state === "active");
    await this.dismiss(db, interrupted);
    for (const { data } of interrupted) await this.ring(db, data.agent);
  }

  close(): Promise<void> {
    return this.#boss.stop({ graceful: false });
  }
}

function within(db: Db): { db: ReturnType<typeof fromKysely> } {
  return { db: fromKysely(db.withoutPlugins()) };
}
