// This machine as a host. It knows no database: it runs what it is given, and keeps each result until that is safe.

import { randomUUID } from "node:crypto";
import { freeMegabytesIn } from "../core/disk.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import type { Home } from "../core/home.ts";
import type { Condition, SaveNews } from "../core/hosts.ts";
import type { JobId, WorkId } from "../core/ids.ts";
import type { JobResult } from "../core/jobs.ts";
import { log } from "../core/log.ts";
import type { Host, News, Order } from "./host.ts";
import { performOnHost } from "./kinds/all.ts";
import type { Plan, Reach } from "./orders.ts";
import { Places } from "./places.ts";
import type { SandboxRuntime } from "./sandbox/runtime.ts";
import type { Terms } from "./terms.ts";
import { restore, saveCommits } from "./workspace/saves.ts";

const PROGRESS_EVERY_MS = 500;

export interface RunnerParts {
  home: Home;
  runtime: SandboxRuntime;
  terms: Terms;
  /** Called for each job that has ended, whether or not anybody still wants its result. */
  onEnd?(order: Order, result: JobResult): void;
}

export class Runner implements Host {
  readonly life = randomUUID();
  readonly places: Places;
  readonly #parts: RunnerParts;
  readonly #running = new Map<JobId, { work: WorkId; kill: AbortController; ended: Promise<void> }>();
  readonly #results = new Map<JobId, News>();
  #planned = new Map<WorkId, Plan["work"][number]>();
  #registries: string[] = [];
  #tell: (news: News) => void = () => {};

  constructor(parts: RunnerParts) {
    this.#parts = parts;
    const onBlocked = (work: WorkId, host: string): void => {
      const mayOpen = this.#hostsFor({ hosts: [host], usual: "none" }).includes(host);
      this.#tell({ kind: "blocked", work, host, mayOpen });
    };
    this.places = new Places({ ...parts, onBlocked });
  }

  listen(listener: (news: News) => void): JobId[] {
    this.#tell = listener;
    queueMicrotask(() => this.#results.forEach(listener));
    return [...this.#running.keys(), ...this.#results.keys()];
  }

  follow({ jobs, work }: Plan): void {
    const wanted = new Set(jobs);
    for (const [job, { kill }] of this.#running) if (!wanted.has(job)) kill.abort();
    for (const job of this.#results.keys()) if (!wanted.has(job)) this.#results.delete(job);
    this.#planned = new Map(work.map((each) => [each.id, each]));
    for (const id of this.places.workspaces.keys()) this.#tend(id);
  }

  start(order: Order): void {
    if (this.#running.has(order.job) || this.#results.has(order.job)) return;
    const kill = new AbortController();
    const ended = this.#run(order, kill.signal).then(({ result, save }) => {
      const news = { kind: "result", job: order.job, result, save } as const;
      this.#running.delete(order.job);
      this.#results.set(order.job, news);
      this.#parts.onEnd?.(order, result);
      this.#tell(news);
      this.#tend(order.work.id);
    });
    this.#running.set(order.job, { work: order.work.id, kill, ended });
  }

  condition(): Condition {
    const { home, runtime } = this.#parts;
    const atWork = [...this.#planned.values()].filter(({ isAtWork }) => isAtWork);
    return {
      problems: runtime.problems(),
      freeMegabytes: freeMegabytesIn(home.root),
      missing: atWork.map(({ id }) => id).filter((id) => !this.places.hasFilesOf(id)),
    };
  }

  /** Resolves once the jobs that are running now have ended by themselves. */
  async drain(): Promise<void> {
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  /** Tells nobody: the open jobs are treated as they are after a crash. */
  async stop(): Promise<void> {
    this.#tell = () => {};
    for (const { kill } of this.#running.values()) kill.abort();
    await Promise.all([...this.places.workspaces.values()].map(({ site }) => site.close()));
  }

  async #run(given: Order, signal: AbortSignal): Promise<{ result: JobResult; save?: SaveNews }> {
    const { terms } = this.#parts;
    const failure = (error: unknown): JobResult => {
      if (!(error instanceof Refusal) && !signal.aborted) log.error(`Running ${given.job}`, error);
      return { ok: false, text: messageOf(error) };
    };
    let progressTimer: NodeJS.Timeout | undefined;
    const onProgress = (latest: () => string): void => {
      progressTimer ??= setTimeout(() => {
        progressTimer = undefined;
        this.#tell({ kind: "progress", job: given.job, output: latest() });
      }, PROGRESS_EVERY_MS);
    };
    try {
      const order = terms.admit(given);
      this.#registries = (await this.places.registries()).hosts;
      const planned = this.#planned.get(order.work.id);
      const hosts = this.#hostsFor(planned?.reach ?? { hosts: [], usual: "none" });
      // The plan may be newer than the order.
      const work = { ...order.work, tainted: order.work.tainted || planned?.tainted === true };
      const assignment = this.places.assign({ ...order, work }, hosts, signal, onProgress);
      if (order.save) await restore(assignment, order.save);
      const result = await performOnHost(order.task, assignment).catch(failure);
      return { result, save: terms.savesCommits ? await saveCommits(assignment) : undefined };
    } catch (error) {
      return { result: failure(error) };
    } finally {
      clearTimeout(progressTimer);
    }
  }

  /** Leaves its sandbox only what it may have now, or ends it if nothing needs it. */
  #tend(work: WorkId): void {
    const workspace = this.places.workspaces.get(work);
    const site = workspace?.site;
    const planned = this.#planned.get(work);
    if (planned) site?.update({ hosts: this.#hostsFor(planned.reach) });
    if (planned?.tainted)
      workspace?.withdrawSecrets().catch((error: unknown) => log.error(`Taking the user's files from ${work}`, error));
    if (planned || this.#running.values().some((job) => job.work === work)) return;
    this.places.workspaces.delete(work);
    void site?.close();
  }

  #hostsFor(reach: Reach): string[] {
    return this.#parts.terms.hostsFor(reach, this.#registries);
  }
}
