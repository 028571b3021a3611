// The server's own machine as a host: it claims its jobs, runs them, and kills those that have been ended.
import { join } from "node:path";
import { messageOf, Refusal } from "../core/errors.ts";
import type { Home } from "../core/home.ts";
import type { JobId, WorkId } from "../core/ids.ts";
import { type HostTask, type Job, type JobResult, LOCAL_HOST } from "../core/jobs.ts";
import { log } from "../core/log.ts";
import type { Work } from "../core/work.ts";
import type { Store, Tx } from "../store/store.ts";
import { persist, Sweeper } from "../store/sweeper.ts";
import { findRegistries, type Registries } from "./registries.ts";
import type { SandboxRuntime } from "./sandbox/runtime.ts";
import { Source } from "./source.ts";
import { perform } from "./tasks.ts";
import { Workspace } from "./workspace.ts";

const PROGRESS_EVERY_MS = 500;

export interface Claim {
  job: Job;
  work: Work;
}

/** What a host needs from the modules above it. */
export interface Ledger {
  claim(tx: Tx, host: string): Promise<Claim[]>;
  progress(tx: Tx, job: JobId, output: string): Promise<void>;
  finish(tx: Tx, job: JobId, result: JobResult): Promise<void>;
  /** The hosts that each of these work items may reach now. */
  network(tx: Tx, work: WorkId[], registries: string[]): Promise<Map<WorkId, string[]>>;
  blocked(tx: Tx, work: WorkId, host: string): Promise<void>;
}

export interface LocalHostParts {
  store: Store;
  home: Home;
  runtime: SandboxRuntime;
  ledger: Ledger;
}

export class LocalHost {
  readonly #parts: LocalHostParts;
  readonly #sweeper: Sweeper;
  readonly #sources = new Map<string, Source>();
  readonly #workspaces = new Map<WorkId, Workspace>();
  readonly #running = new Map<JobId, { work: WorkId; kill: AbortController }>();
  readonly #registries: Promise<Registries> = findRegistries();
  #isStopping = false;

  constructor(parts: LocalHostParts) {
    this.#parts = parts;
    this.#sweeper = new Sweeper("Running jobs", parts.store, ["jobs"], () => this.#sweep());
  }

  /** Records nothing: the next start treats the open jobs as it does after a crash. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    await this.#sweeper.stop();
    for (const { kill } of this.#running.values()) kill.abort();
    await Promise.all([...this.#workspaces.values()].map((workspace) => workspace.close()));
  }

  async #sweep(): Promise<void> {
    const { store, ledger } = this.#parts;
    const registries = await this.#registries;
    const { claims, wanted, busy, network } = await store.transact("work", async (tx) => {
      const claims = await ledger.claim(tx, LOCAL_HOST);
      const work = new Set([...this.#workspaces.keys(), ...claims.map((claim) => claim.work.id)]);
      return { claims, ...(await whatIsWanted(tx)), network: await ledger.network(tx, [...work], registries.hosts) };
    });

    for (const [id, { kill }] of this.#running) if (!wanted.has(id)) kill.abort();
    for (const claim of claims) void this.#run(claim);
    const inUse = new Set([...busy, ...[...this.#running.values()].map(({ work }) => work)]);
    for (const [id, workspace] of this.#workspaces) {
      workspace.allow(network.get(id) ?? []);
      if (inUse.has(id)) continue;
      this.#workspaces.delete(id);
      void workspace.close();
    }
  }

  async #run({ job, work }: Claim): Promise<void> {
    const { store, ledger } = this.#parts;
    const kill = new AbortController();
    this.#running.set(job.id, { work: work.id, kill });
    let progressTimer: NodeJS.Timeout | undefined;
    const onProgress = (latest: () => string): void => {
      progressTimer ??= setTimeout(() => {
        progressTimer = undefined;
        this.#record((tx) => ledger.progress(tx, job.id, latest()));
      }, PROGRESS_EVERY_MS);
    };

    let result: JobResult;
    try {
      const place = { workspace: this.#workspaceOf(work), source: this.#sourceOf(work) };
      result = await perform({ task: job.task as HostTask, work, ...place, signal: kill.signal, onProgress });
    } catch (error) {
      if (!(error instanceof Refusal) && !kill.signal.aborted) log.error(`Running ${job.id}`, error);
      result = { ok: false, text: messageOf(error) };
    }
    clearTimeout(progressTimer);
    const finish = (): Promise<void> => store.transact("work", (tx) => ledger.finish(tx, job.id, result));
    await persist(`Finishing ${job.id}`, finish, () => this.#isStopping);
    this.#running.delete(job.id);
    this.#sweeper.request();
  }

  #record(change: (tx: Tx) => Promise<void>): void {
    this.#parts.store.transact("work", change).catch((error: unknown) => log.error("Recording a job's news", error));
  }

  #workspaceOf(work: Work): Workspace {
    const { home, runtime, ledger } = this.#parts;
    const refused = new Set<string>();
    const workspace =
      this.#workspaces.get(work.id) ??
      new Workspace({
        folder: join(home.workspaces, work.id),
        source: this.#sourceOf(work),
        runtime,
        registries: this.#registries,
        onBlocked: (host) => {
          if (!refused.has(host)) this.#record((tx) => ledger.blocked(tx, work.id, host));
          refused.add(host);
        },
      });
    this.#workspaces.set(work.id, workspace);
    return workspace;
  }

  #sourceOf({ repo }: Work): Source | undefined {
    if (!repo) return undefined;
    const source = this.#sources.get(repo.path) ?? new Source(this.#parts.home.sources, repo.path);
    this.#sources.set(repo.path, source);
    return source;
  }
}

async function whatIsWanted({ db }: Tx): Promise<{ wanted: Set<JobId>; busy: WorkId[] }> {
  const jobs = await db.selectFrom("jobs").select("id").where("state", "<>", "ended").execute();
  const work = await db.selectFrom("work").select("id").where("state", "=", "running").execute();
  return { wanted: new Set(jobs.map(({ id }) => id)), busy: work.map(({ id }) => id) };
}
