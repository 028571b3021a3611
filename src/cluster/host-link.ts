// Stands between the tables and one host, for as long as one connection to it lasts.

import { randomUUID } from "node:crypto";
import { endJob, findJob, recordProgress, startJob } from "../agent/jobs.ts";
import { takeSetup } from "../changes/starting.ts";
import { messageOf } from "../core/errors.ts";
import type { HostRow } from "../core/hosts.ts";
import type { JobId } from "../core/ids.ts";
import { log } from "../core/log.ts";
import type { Host, JobRequest, News } from "../hosts/host.ts";
import { takeBlocked } from "../permissions/network.ts";
import type { Store, Tx } from "../store/store.ts";
import { persist, Sweeper } from "../store/sweeper.ts";
import { getWork } from "../store/work.ts";
import { arrive, leave } from "./absence.ts";
import type { Bounds } from "./bounds.ts";
import { jobsFor } from "./host-jobs.ts";
import { finishJob } from "./job-results.ts";
import { findHost, saveReadings } from "./roster.ts";
import { keepSave } from "./saves.ts";
import { makeRoom, takeOveruse } from "./shortages.ts";

export interface HostLinkParts {
  store: Store;
  bounds: Bounds;
  node: string;
  name: string;
  host: Host;
  /** Runs first in the transaction of its arrival, and may refuse that. */
  onArrive?(tx: Tx): Promise<void>;
  /** The tables no longer have this connection as the host's. */
  onDropped?(now: HostRow | undefined): void;
}

export class HostLink {
  readonly #parts: HostLinkParts;
  readonly #link: string;
  readonly #sweeper: Sweeper;
  readonly #stopping = new AbortController();
  #handed: Set<JobId>;

  static async attach(parts: HostLinkParts): Promise<HostLink> {
    const { store, bounds, node, name, host } = parts;
    const link = randomUUID();
    await store.transact("dispatch", async (tx) => {
      await parts.onArrive?.(tx);
      await arrive(tx, { name, node, link, life: host.life }, bounds);
    });
    return new HostLink(parts, link);
  }

  private constructor(parts: HostLinkParts, link: string) {
    this.#parts = parts;
    this.#link = link;
    this.#handed = new Set(parts.host.listen((news) => this.#hear(news)));
    this.#sweeper = new Sweeper(`Giving ${parts.name} its jobs`, parts.store, ["jobs", "hosts"], () => this.#sweep());
  }

  /** Results that are not stored yet stay with the host, which tells its next link. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#sweeper.stop();
  }

  /** The host has gone, so its work waits. */
  async detach(giveUp: AbortSignal): Promise<void> {
    await this.stop();
    const go = (): Promise<void> => this.#whileLinked((tx, row) => leave(tx, row));
    await persist(`Taking leave of ${this.#parts.name}`, go, giveUp);
  }

  async #sweep(): Promise<void> {
    const { store, name, host, onDropped } = this.#parts;
    const { row, due } = await store.transact("work", async (tx) => {
      this.#sweeper.catchUp();
      const row = await findHost(tx, name);
      const standing = { name, handed: this.#handed, takesJobs: row?.state === "present", ownPorts: this.#ownPorts };
      return { row, due: row?.link === this.#link && (await jobsFor(tx, standing)) };
    });
    if (this.#stopping.signal.aborted) return;
    if (!due) return onDropped?.(row);
    this.#handed = new Set(due.desired.jobs);
    // What has been stopped is killed before anything starts.
    host.follow(due.desired);
    for (const request of due.requests) this.#hand(request);
  }

  #hand(request: JobRequest): void {
    try {
      this.#parts.host.start(request);
    } catch (error) {
      log.error(`Handing over ${request.job}`, error);
      this.#hear({ kind: "result", job: request.job, result: { ok: false, text: messageOf(error) } });
    }
  }

  #hear(news: News): void {
    const record = (): Promise<void> => this.#whileLinked((tx, row) => this.#take(tx, row, news));
    if (news.kind === "result")
      void persist(`Finishing ${news.job}`, record, this.#stopping.signal).then(() => this.#sweeper.request());
    else if (!this.#stopping.signal.aborted)
      record().catch((error: unknown) => log.error("Recording a host's news", error));
  }

  /** A host speaks only of its own jobs and work. */
  async #take(tx: Tx, { since }: HostRow, news: News): Promise<void> {
    const { name, bounds } = this.#parts;
    if (news.kind === "condition") return saveReadings(tx, name, news.condition);
    if (news.kind === "blocked") return takeBlocked(tx, name, news, this.#ownPorts);
    if (news.kind === "setup") return takeSetup(tx, name, news);
    if (news.kind === "overuse") return takeOveruse(tx, name, news);
    if (news.kind === "wants-room") return makeRoom(tx, name, news.isStuck);
    const job = await findJob(tx, news.job);
    if (job?.host !== name) return;
    if (news.kind === "progress") return recordProgress(tx, job.id, news.output);
    if (news.save) await keepSave(tx, job.work, name, news.save);
    // A lid that closes in the middle of a fetch or a push is no reason for the work to fail.
    if (!news.result.ok && !job.agent && job.state !== "ended" && job.at < since) {
      await endJob(tx, job, news.result);
      return void (await startJob(tx, await getWork(tx, job.work), null, job.task));
    }
    await finishJob(tx, job.id, news.result, bounds.ownPorts);
  }

  /** On a device, the same port is somebody else's. */
  get #ownPorts(): number[] {
    const { name, node, bounds } = this.#parts;
    return name === node ? bounds.ownPorts : [];
  }

  #whileLinked(change: (tx: Tx, row: HostRow) => Promise<void>): Promise<void> {
    return this.#parts.store.transact("work", async (tx) => {
      const row = await findHost(tx, this.#parts.name);
      if (row?.link === this.#link) await change(tx, row);
    });
  }
}
