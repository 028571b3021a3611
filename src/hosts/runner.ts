// This machine as a host. It knows no database: it runs what it is given, and keeps each result until the server has stored it.

import { randomUUID } from "node:crypto";
import type { Duplex } from "node:stream";
import { freeMegabytesIn } from "../core/disk.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import type { Home } from "../core/home.ts";
import type { Condition, SaveNews } from "../core/hosts.ts";
import type { JobId, WorkId } from "../core/ids.ts";
import type { JobResult } from "../core/jobs.ts";
import { log } from "../core/log.ts";
import type { Host, JobRequest, News } from "./host.ts";
import { hostJobOf, performOnHost } from "./kinds/all.ts";
import { Places } from "./places.ts";
import type { SandboxRuntime } from "./sandbox/runtime.ts";
import type { Terms } from "./terms.ts";
import type { DesiredState, Reach } from "./to-host.ts";
import { restore, saveCommits } from "./workspace/saves.ts";

const PROGRESS_EVERY_MS = 500;
/** How long jobs wait for room before templates are given up, and before the owner is told. */
const WANTING_MS = { templates: 10_000, owner: 70_000 };

export interface RunnerParts {
  home: Home;
  runtime: SandboxRuntime;
  terms: Terms;
  /** Called for each job that has ended, whether or not anybody still wants its result. */
  onEnd?(request: JobRequest, result: JobResult): void;
}

export class Runner implements Host {
  readonly life = randomUUID();
  readonly places: Places;
  readonly #parts: RunnerParts;
  readonly #running = new Map<JobId, { work: WorkId; kill: AbortController; ended: Promise<void> }>();
  readonly #results = new Map<JobId, News>();
  readonly #tunnels = new Map<JobId, () => Duplex>();
  #desiredWork = new Map<WorkId, DesiredState["work"][number]>();
  #registries: string[] = [];
  #tell: (news: News) => void = () => {};

  constructor(parts: RunnerParts) {
    this.#parts = parts;
    const onBlocked = (work: WorkId, host: string): void => {
      const mayOpen = this.#hostsFor({ hosts: [host], usual: "none" }).includes(host);
      this.#tell({ kind: "blocked", work, host, mayOpen });
    };
    const onSetup = (work: WorkId, isRunning: boolean): void => this.#tell({ kind: "setup", work, isRunning });
    this.places = new Places({ ...parts, onBlocked, onSetup });
    parts.runtime.onOveruse = (cwd, { resource, text }, isTold) => {
      const [work] = this.places.workspaces.entries().find(([, { site }]) => site.files === cwd) ?? [];
      this.#tell({
        kind: "overuse",
        resource,
        work,
        untold: isTold ? undefined : `What you had running was killed. ${text}`,
      });
    };
    parts.runtime.room.onWanted = (stuckMs) => {
      if (stuckMs > WANTING_MS.templates) this.places.dropUnusedTemplates();
      this.#tell({ kind: "wants-room", isStuck: stuckMs > WANTING_MS.owner });
    };
  }

  listen(listener: (news: News) => void): JobId[] {
    this.#tell = listener;
    queueMicrotask(() => this.#results.forEach(listener));
    return [...this.#running.keys(), ...this.#results.keys()];
  }

  follow({ jobs, work }: DesiredState): void {
    const kept = new Set(jobs);
    for (const [job, { kill }] of this.#running) if (!kept.has(job)) kill.abort();
    for (const job of this.#results.keys()) if (!kept.has(job)) this.#results.delete(job);
    this.#desiredWork = new Map(work.map((each) => [each.id, each]));
    for (const id of this.places.workspaces.keys()) this.#tend(id);
  }

  start(request: JobRequest): void {
    if (this.#running.has(request.job) || this.#results.has(request.job)) return;
    const kill = new AbortController();
    const ended = this.#run(request, kill.signal).then(({ result, save }) => {
      const news = { kind: "result", job: request.job, result, save } as const;
      this.#running.delete(request.job);
      this.#results.set(request.job, news);
      this.#parts.onEnd?.(request, result);
      this.#tell(news);
      this.#tend(request.work.id);
    });
    this.#running.set(request.job, { work: request.work.id, kill, ended });
  }

  tunnel(job: JobId): Duplex | undefined {
    return this.#tunnels.get(job)?.();
  }

  condition(): Condition {
    const { home, runtime } = this.#parts;
    const atWork = [...this.#desiredWork.values()].filter(({ isAtWork }) => isAtWork);
    return {
      problems: [...runtime.problems(), ...(runtime.room.waiting > 0 ? ["Work is waiting for room on the disk."] : [])],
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

  async #run(given: JobRequest, signal: AbortSignal): Promise<{ result: JobResult; save?: SaveNews }> {
    const { terms, runtime } = this.#parts;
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
      const request = terms.admit(await this.places.located(given));
      this.#registries = (await this.places.registries()).hosts;
      const wanted = this.#desiredWork.get(request.work.id);
      const hosts = this.#hostsFor(wanted?.reach ?? { hosts: [], usual: "none" });
      // The desired state may be newer than the request.
      const work = { ...request.work, tainted: request.work.tainted || wanted?.tainted === true };
      const offerTunnel = (open: () => Duplex): void => void this.#tunnels.set(request.job, open);
      const assignment = { ...this.places.assign({ ...request, work }, hosts, signal, onProgress), offerTunnel };
      if (request.save) await restore(assignment, request.save);
      const perform = (): Promise<JobResult> => performOnHost(request.task, assignment);
      const { waitsForRoom } = hostJobOf(request.task);
      const result = await (waitsForRoom ? runtime.room.outlast(signal, perform) : perform()).catch(failure);
      return { result, save: terms.savesCommits ? await saveCommits(assignment, request.savedHead) : undefined };
    } catch (error) {
      return { result: failure(error) };
    } finally {
      clearTimeout(progressTimer);
      this.#tunnels.delete(given.job);
    }
  }

  /** Brings the work's sandbox in line with the desired state, or ends it if nothing needs it. */
  #tend(work: WorkId): void {
    const workspace = this.places.workspaces.get(work);
    const site = workspace?.site;
    const wanted = this.#desiredWork.get(work);
    if (wanted) site?.update({ hosts: this.#hostsFor(wanted.reach) });
    if (wanted?.tainted)
      workspace?.withdrawSecrets().catch((error: unknown) => log.error(`Taking the user's files from ${work}`, error));
    if (wanted || this.#running.values().some((job) => job.work === work)) return;
    this.places.workspaces.delete(work);
    this.#parts.runtime.room.release(work);
    void site?.close();
  }

  #hostsFor(reach: Reach): string[] {
    return this.#parts.terms.hostsFor(reach, this.#registries);
  }
}
