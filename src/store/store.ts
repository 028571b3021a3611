// Transactions run one at a time, across all nodes, so what one has read stays true until it commits.

import { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import { type Kysely, sql, type Transaction } from "kysely";
import type { Home } from "../core/home.ts";
import { type AgentId, ROUTER } from "../core/ids.ts";
import { log } from "../core/log.ts";
import { Registry } from "../core/slots.ts";
import { inThread } from "../core/threads.ts";
import type { Attendant, Backend, Place, Presence } from "./backend.ts";
import type { HomeFiles } from "./backup-file.ts";
import { connect } from "./dialect.ts";
import { dump, type Query } from "./dump.ts";
import { migrate, migrateWithin } from "./migrate.ts";
import type { Tables } from "./schema.ts";
import { packSignals, type Signal } from "./signals.ts";
import { type Priority, TransactionQueue } from "./transaction-queue.ts";
import { startVacuuming } from "./vacuuming.ts";
import { WakeUps } from "./wake-ups.ts";

export type { Place, Priority };

export interface Tx {
  db: Transaction<Tables>;
  registry: Registry;
  /** Wakes the agent if, and only if, this transaction commits. */
  wake(agent: AgentId): void;
  /** Sent to every node once this transaction has committed. */
  signal(signal: Signal): void;
  /** Logged once this transaction has committed. It names objects by their ids, and holds nobody's words. */
  trace(line: string): void;
}

export interface Store {
  wakeUps: WakeUps;
  /** What has been put into the slots. Each transaction has it at hand. */
  registry: Registry;
  isShared: boolean;
  /** Since the start. `seconds` includes the wait for other nodes' turns. */
  totals: { transactions: number; seconds: number };
  /** `change` must wait on nothing but the database: everything else waits for it. */
  transact<Result>(priority: Priority, change: (tx: Tx) => Promise<Result>): Promise<Result>;
  /** For a change that is in no table, and so concerns this node alone. */
  signal(signal: Signal): void;
  /** Returns the function that stops listening. */
  on(signals: Signal[], listener: () => void): () => void;
  /** Makes this process a node that the others know of, and hears their signals. */
  attend(node: string, attendant: Omit<Attendant, "onSignals">): Promise<Presence>;
  /** `own` goes in beside the tables. */
  backUp(file: string, own: HomeFiles): Promise<void>;
  close(): Promise<void>;
}

export function placeOf(env: NodeJS.ProcessEnv, home: Home): Place {
  const url = env.DROVER_DATABASE_URL?.trim();
  return url ? { url } : { folder: home.database };
}

/** `backup` says where one goes and what else it holds, if a migration is due. */
export async function openStore(
  place: Place,
  { upTo, backup }: { upTo?: string; backup?(): { file: string; own: HomeFiles } } = {},
): Promise<Store> {
  const backend = await openBackend(place);
  const db = connect(backend.dialect);
  const before =
    backup &&
    (() => {
      const { file, own } = backup();
      return backend.snapshot((query) => dump(query, file, own));
    });
  await migrate(db, { upTo, before }).catch(async (error: unknown) => {
    await db.destroy();
    throw error;
  });
  return storeOn(db, await WakeUps.open(backend.bossOptions), backend);
}

/** Makes the tables up to that migration and fills them, all in one transaction. */
export async function fillAnew<Result>(
  place: Place,
  upTo: string,
  fill: (tx: Pick<Tx, "db" | "signal">) => Promise<Result>,
): Promise<Result> {
  const database = connect((await openBackend(place)).dialect);
  try {
    return await database.transaction().execute(async (db) => {
      await migrateWithin(db, upTo);
      // No node runs on it yet, so none needs telling.
      return fill({ db, signal: () => {} });
    });
  } finally {
    await database.destroy();
  }
}

/** Migrates nothing, and makes no database. Gives nothing if there are no tables yet. */
export async function readAsItIs<Result>(
  place: Place,
  read: (query: Query) => Promise<Result>,
): Promise<Result | undefined> {
  if ("folder" in place && !existsSync(place.folder)) return undefined;
  const backend = await openBackend(place);
  const db = connect(backend.dialect);
  let result: Result | undefined;
  try {
    const { rows } = await sql`select 1 where to_regclass('drover.settings') is not null`.execute(db);
    const keep = async (query: Query): Promise<void> => {
      result = await read(query);
    };
    if (rows.length > 0) await backend.snapshot(keep);
    return result;
  } finally {
    await db.destroy();
  }
}

/** Only the one in use is loaded. */
async function openBackend(place: Place): Promise<Backend> {
  return "url" in place
    ? (await import("./postgres.ts")).openPostgres(place.url)
    : (await import("./embedded.ts")).openEmbedded(place.folder);
}

function storeOn(database: Kysely<Tables>, wakeUps: WakeUps, { isShared, attend, announce, share }: Backend): Store {
  const queue = new TransactionQueue();
  const registry = new Registry();
  const listeners = new EventEmitter().setMaxListeners(0);
  const totals = { transactions: 0, seconds: 0 };
  let sender = "anybody";
  const vacuuming = isShared
    ? undefined
    : startVacuuming((statement) => queue.run("upkeep", () => sql.raw<never>(statement).execute(database)));
  if (vacuuming) listeners.on("indexed", vacuuming.onIndexed);

  async function commit<Result>(change: (tx: Tx) => Promise<Result>): Promise<Result> {
    const startedAt = performance.now();
    const [woken, signals, lines] = [new Set<AgentId>(), new Set<Signal>(), new Set<string>()];
    const result = await database.transaction().execute(async (db) => {
      const result = await change({
        db,
        registry,
        wake: (agent) => woken.add(agent),
        signal: (signal) => signals.add(signal),
        trace: (line) => lines.add(line),
      });
      for (const agent of woken) await wakeUps.add(db, agent);
      if (woken.size > 0) signals.add("wake-ups");
      announce(packSignals(sender, [...signals]));
      return result;
    });
    if (woken.has(ROUTER)) queue.hurry();
    totals.transactions++;
    totals.seconds += (performance.now() - startedAt) / 1000;
    for (const line of lines) log.trace(line);
    for (const signal of signals) listeners.emit(signal);
    return result;
  }

  function hear(signals?: Signal[]): void {
    const lasting = (): string[] =>
      listeners
        .eventNames()
        .map(String)
        .filter((name) => !name.startsWith("halt:"));
    for (const signal of signals ?? lasting()) listeners.emit(signal);
  }

  return {
    wakeUps,
    registry,
    isShared,
    totals,
    transact: (priority, change) => queue.run(priority, () => commit(change)),
    signal: (signal) => hear([signal]),
    on(signals, listener) {
      for (const signal of signals) listeners.on(signal, listener);
      return () => {
        for (const signal of signals) listeners.off(signal, listener);
      };
    },
    attend(node, attendant) {
      sender = node;
      return attend(node, { ...attendant, onSignals: hear });
    },
    backUp: (file, own) =>
      share(
        (place) => inThread(import.meta.dirname, "dump-thread", { place, file, own }),
        (act) => queue.run("work", act),
      ),
    async close() {
      await queue.close();
      vacuuming?.stop();
      await wakeUps.close();
      await database.destroy();
    },
  };
}

/** Runs part of a transaction that may fail without spoiling the rest. */
export async function withSavepoint<Result>(tx: Tx, part: () => Promise<Result>): Promise<Result> {
  await sql`savepoint part`.execute(tx.db);
  try {
    return await part();
  } catch (error) {
    await sql`rollback to savepoint part`.execute(tx.db);
    throw error;
  }
}
