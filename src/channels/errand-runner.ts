// Runs the jobs that need a platform, with the credentials that Workers never hold.

import { setTimeout as sleep } from "node:timers/promises";
import { claimJobs, findJob, openJobs } from "../agent/jobs.ts";
import { finishJob } from "../cluster/job-results.ts";
import { OUTSIDE } from "../core/errands.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import type { JobId } from "../core/ids.ts";
import type { Job, JobResult } from "../core/jobs.ts";
import type { Surroundings } from "../intake/intake.ts";
import type { Store } from "../store/store.ts";
import { persist, Sweeper } from "../store/sweeper.ts";
import type { ConnectedAccounts } from "./connected-accounts.ts";
import { performErrand } from "./errands.ts";
import type { ChannelHealth } from "./health.ts";
import type { Channels } from "./registry.ts";
import type { Toolbox } from "./tools/toolbox.ts";

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 60_000;

export interface ErrandParts {
  store: Store;
  channels: Channels;
  surroundings: Surroundings;
  health: ChannelHealth;
  toolbox: Toolbox;
  accounts(): Promise<ConnectedAccounts>;
}

export function mayPass(error: unknown): boolean {
  return !(error instanceof Refusal) || error.code === "unavailable" || error.code === "unauthorized";
}

export class ErrandRunner {
  readonly #parts: ErrandParts;
  readonly #sweeper: Sweeper;
  readonly #shutdown = new AbortController();
  readonly #runs = new Map<JobId, Promise<void>>();

  constructor(parts: ErrandParts) {
    this.#parts = parts;
    this.#sweeper = new Sweeper("Running errands", parts.store, ["errands"], () => this.#sweep());
  }

  /** An attempt that is under way is waited for and recorded. The next lead takes up the rest. */
  async stop(): Promise<void> {
    this.#shutdown.abort();
    await this.#sweeper.stop();
    await Promise.all(this.#runs.values());
  }

  /** Also takes those that were claimed by a commit which seemed to fail. */
  async #sweep(): Promise<void> {
    const known = new Set(this.#runs.keys());
    const jobs = await this.#parts.store.transact("work", async (tx) => {
      await claimJobs(tx, OUTSIDE);
      return openJobs(tx, { host: OUTSIDE });
    });
    for (const job of jobs.filter(({ id }) => !known.has(id))) {
      let result: JobResult | undefined;
      const attempt = async (): Promise<void> => {
        result ??= await this.#perform(job);
        const ending = result;
        if (ending) await this.#parts.store.transact("work", (tx) => finishJob(tx, job.id, ending));
      };
      const run = persist(`Running ${job.id}`, attempt, this.#shutdown.signal);
      this.#runs.set(
        job.id,
        run.then(() => void this.#runs.delete(job.id)),
      );
    }
  }

  /** What code has started outlasts an outage or a revoked token. A Worker is told at once, and can do something else. */
  async #perform(job: Job): Promise<JobResult | undefined> {
    const { store, health } = this.#parts;
    const { signal } = this.#shutdown;
    if (job.task.kind !== "errand") throw new Error(`${job.id} is no errand`);
    const { errand } = job.task;
    const channel = "on" in errand ? errand.on.channel : "";
    for (let wait = FIRST_WAIT_MS; ; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
      const result = await performErrand(errand, job, this.#parts).catch((error: unknown): JobResult | undefined => {
        if (job.agent || !mayPass(error)) return { ok: false, text: messageOf(error) };
        if (!signal.aborted) health.report(channel, "sending", messageOf(error));
        return undefined;
      });
      if (!result) await sleep(wait, undefined, { signal });
      const isOver = result || (await store.transact("work", (tx) => findJob(tx, job.id)))?.state === "ended";
      if (isOver && (wait > FIRST_WAIT_MS || !result)) health.report(channel, "sending");
      if (isOver) return result;
    }
  }
}
