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

export type Place = { url: string } | { folder: string };

/** Runs something between two transactions. */
export type InTurn = (act: () => Promise<unknown>) => Promise<unknown>;

/** What differs between the embedded database and a server. */
export interface Backend {
  dialect: Dialect;
  bossOptions: ConstructorOptions;
  /** A server: it vacuums itself, and other nodes may be using it. */
  isShared: boolean;
  /** Lends a connection that sees the data as of one moment. The caller is this process's only user of the database. */
  snapshot(use: (query: Query) => Promise<void>): Promise<void>;
  /** Lends a place where another thread can read the data, while this one goes on with its transactions. */
  share(use: (place: Place) => Promise<void>, inTurn: InTurn): Promise<void>;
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
