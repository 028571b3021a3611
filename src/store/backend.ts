import type { Dialect, Transaction } from "kysely";
import type { ConstructorOptions } from "pg-boss";
import type { Refusal } from "../core/errors.ts";
import type { Query } from "./dump.ts";
import type { Tables } from "./schema.ts";
import type { Signal } from "./signals.ts";

export const SESSION_SETTINGS = [
  "search_path = drover",
  // While its statistics lag behind an import, the planner would intersect bitmaps of all that is stored.
  "enable_bitmapscan = off",
  // Plans are kept, so one that is made for an empty table must already use its index.
  "random_page_cost = 1.1",
  // Compiling a query would take longer than running it.
  "jit = off",
]
  .map((setting) => `set ${setting}`)
  .join("; ");

/** What differs between the embedded database and a server. */
export interface Backend {
  dialect: Dialect;
  bossOptions: ConstructorOptions;
  /** A server: it vacuums itself, and other nodes may be using it. */
  isShared: boolean;
  /**
   * Lends a connection that sees the data as of one moment. `whileStill` runs something between two transactions.
   * Without it, the caller is this process's only user of the database.
   */
  snapshot(
    use: (query: Query) => Promise<void>,
    whileStill?: (act: () => Promise<void>) => Promise<void>,
  ): Promise<void>;
  /** For the other nodes, if the transaction that is under way commits. */
  announce(notifications: string[]): void;
  /** Resolves once the node is present. */
  attend(node: string, attendant: Attendant): Promise<Presence>;
}

export interface Attendant {
  onStanding(): void;
  /** With nothing, any signal may have been missed. */
  onSignals(signals?: Signal[]): void;
  /** The node cannot go on. */
  onFatal(refusal: Refusal): void;
}

export interface Presence {
  /** Another for each tenure in which the other nodes can tell that this one is there. Undefined between them. */
  readonly tenure: symbol | undefined;
  /** At most one node is the leader. */
  readonly isLeader: boolean;
  absentAmong(db: Transaction<Tables>, nodes: string[]): Promise<string[]>;
  /** Stops being the leader, and never becomes it again. */
  resign(): void;
  close(): Promise<void>;
}
