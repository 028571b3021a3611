// This process among the other nodes: it is a host while it is present, and runs the leader's duties while it is the leader.

import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../core/config-file.ts";
import type { Refusal } from "../core/errors.ts";
import { log } from "../core/log.ts";
import type { Host } from "../hosts/host.ts";
import type { Presence } from "../store/backend.ts";
import type { Store, Tx } from "../store/store.ts";
import { type Service, Sweeper } from "../store/sweeper.ts";
import { beginTerm } from "../store/term.ts";
import type { Bounds } from "./bounds.ts";
import { HostLink } from "./host-link.ts";
import { callRoll, moveStrandedWork } from "./moving.ts";
import { listHosts, updateHost } from "./roster.ts";

const ROLL_CALL_MS = 1000;
/** The embedded database has one node. Only the nodes of a restored backup can be absent. */
const EMBEDDED_ROLL_CALL_MS = 15_000;

/** How long a departing leader waits for sends that are under way. A slower one cannot commit once the next term has begun. */
const STAND_DOWN_MS = 5000;

export interface NodeParts {
  store: Store;
  name: string;
  host: Host;
  bounds: Bounds;
  config: Config["nodes"];
  /** All that only one node may do at a time. It must use the store that it is given. */
  startDuties(store: Store): Promise<Service[]>;
  onFatal(refusal: Refusal): void;
}

export class Node {
  readonly #parts: NodeParts;
  readonly #presence: Presence;
  #sweeper: Sweeper | undefined;
  #hosting: { tenure: symbol; hostLink: HostLink } | undefined;
  #leading: { tenure: symbol; term: symbol; duties: Service[] } | undefined;
  #isDraining = false;
  /** A paused node that resumes may begin a term though it is no longer the leader, which ends the real leader's term. */
  #endedTerm: symbol | undefined;

  /** From here on the other nodes count it as there, and it hears their signals. */
  static async attend(parts: NodeParts): Promise<Node> {
    const { store, name, onFatal } = parts;
    return new Node(parts, await store.attend(name, { onStanding: () => store.signal("standing"), onFatal }));
  }

  private constructor(parts: NodeParts, presence: Presence) {
    this.#parts = parts;
    this.#presence = presence;
  }

  get isReady(): boolean {
    return !this.#isDraining && this.#presence.tenure !== undefined && this.#hosting?.tenure === this.#presence.tenure;
  }

  async begin(): Promise<void> {
    await this.#catchUp();
    this.#sweeper = new Sweeper("Taking this node's place", this.#parts.store, ["standing"], () => this.#catchUp());
  }

  /** It gets no more work or jobs, and another node becomes the leader. */
  async drain(): Promise<void> {
    const { store, name } = this.#parts;
    this.#isDraining = true;
    this.#sweeper?.request();
    await store.transact("dispatch", (tx) => updateHost(tx, name, { state: "draining" }));
  }

  async stop(): Promise<void> {
    await this.#sweeper?.stop();
    await this.#standDown();
    await this.#hosting?.hostLink.stop();
    // What the host has just said is still to be stored.
    await Promise.race([
      this.#parts.store.transact("work", async () => {}).catch(() => {}),
      sleep(1000, undefined, { ref: false }),
    ]);
    await this.#presence.close();
  }

  async #catchUp(): Promise<void> {
    const { store, name, host, bounds } = this.#parts;
    const { tenure } = this.#presence;
    const leads = (): boolean => this.#presence.isLeader && this.#presence.tenure === tenure && !this.#isDraining;
    if (this.#leading && (this.#leading.tenure !== tenure || this.#leading.term === this.#endedTerm || !leads()))
      await this.#standDown();
    if (this.#isDraining) this.#presence.resign();
    if (this.#hosting?.tenure !== tenure) {
      await this.#hosting?.hostLink.stop();
      this.#hosting = tenure && { tenure, hostLink: await HostLink.attach({ store, bounds, node: name, name, host }) };
    }
    if (tenure && leads() && !this.#leading) {
      const term = Symbol();
      this.#leading = { tenure, term, duties: await this.#becomeLeader(term) };
    }
  }

  async #becomeLeader(term: symbol): Promise<Service[]> {
    const { name, startDuties } = this.#parts;
    const store = await beginTerm(this.#parts.store, name, () => {
      if (this.#leading?.term === term) this.#endedTerm = term;
      this.#sweeper?.request();
    });
    const duties = await startDuties(store);
    log.trace(`${name} is the leader.`);
    const rollCall = new Sweeper("Calling the roll", store, ["hosts"], () =>
      store.transact("dispatch", (tx) => this.#callRoll(tx)),
    );
    return [...duties, rollCall.every(store.isShared ? ROLL_CALL_MS : EMBEDDED_ROLL_CALL_MS)];
  }

  async #callRoll(tx: Tx): Promise<void> {
    const { store, config } = this.#parts;
    const nodes = (await listHosts(tx)).filter(({ kind }) => kind === "node");
    if (nodes.length === 1) return;
    const holders = await store.wakeUps.holders(tx.db);
    const expected = nodes.filter(({ name, state }) => state !== "lost" || holders.includes(name));
    const absent = await this.#presence.absentAmong(
      tx.db,
      expected.map(({ name }) => name),
    );
    for (const name of absent) if (holders.includes(name)) await store.wakeUps.handBack(tx, name);
    await callRoll(tx, absent, new Date(Date.now() - config.lostAfterSeconds * 1000));
    await moveStrandedWork(tx);
  }

  async #standDown(): Promise<void> {
    const duties = this.#leading?.duties ?? [];
    this.#leading = undefined;
    const stopped = Promise.all(duties.map((duty) => duty.stop()));
    await Promise.race([stopped, sleep(STAND_DOWN_MS, undefined, { ref: false })]);
  }
}
