// One work item's folders and sandbox.
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import PQueue from "p-queue";
import { Refusal } from "../core/errors.ts";
import { endCheck } from "./check-tree.ts";
import { removeLocks } from "./clone.ts";
import { git } from "./git.ts";
import type { Registries } from "./registries.ts";
import type { SandboxRuntime } from "./sandbox/runtime.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";
import { installedToolchains, isWithin } from "./sandbox/view.ts";
import type { Source } from "./source.ts";

const AUTHOR = { "user.name": "Drover", "user.email": "drover@localhost" };

export interface WorkspaceParts {
  folder: string;
  /** Undefined for a scratch folder. */
  source: Source | undefined;
  runtime: SandboxRuntime;
  registries: Promise<Registries>;
  onBlocked(host: string): void;
}

export class Workspace {
  readonly files: string;
  /** Out of the sandbox's reach. */
  readonly results: string;
  /** Edits and checks hold this, and commands wait for it before they start, so nothing moves under a check. */
  readonly gate = new PQueue({ concurrency: 1 });
  /** The checks that have passed, each as a commit and a command. */
  readonly passed = new Set<string>();
  runningCommands = 0;
  readonly #parts: WorkspaceParts;
  readonly #home: string;
  readonly #temporary: string;
  readonly #setupRecord: string;
  readonly #lifecycle = new PQueue({ concurrency: 1 });
  #sandbox: Sandbox | undefined;
  #hosts: string[] = [];

  constructor(parts: WorkspaceParts) {
    mkdirSync(parts.folder, { recursive: true });
    const folder = realpathSync(parts.folder);
    this.#parts = parts;
    this.files = join(folder, "files");
    this.results = join(folder, "results.git");
    this.#setupRecord = join(folder, "from-setup.json");
    this.#home = join(folder, "home");
    this.#temporary = join(folder, "tmp");
  }

  /** Starts afresh, so it is only for a workspace in which no Worker has acted yet. */
  async create(start: { commit: string; branch: string } | undefined): Promise<void> {
    await this.close();
    for (const folder of [this.files, this.results, this.#temporary])
      await rm(folder, { recursive: true, force: true });
    for (const folder of [this.files, this.#temporary]) await mkdir(folder);
    if (!existsSync(this.#home)) await this.#makeHome();

    const { source } = this.#parts;
    if (!source || !start) return;
    await Promise.all([source.lend(this.files, "checkout"), source.lend(this.results, "bare")]);
    await mkdir(join(this.files, ".git/hooks"));
    for (const [key, value] of Object.entries(AUTHOR)) await git(this.files, "config", key, value);
    await git(this.files, "checkout", "--quiet", "-b", start.branch, start.commit);
  }

  /** The ignored paths that were there before the Worker's first step. */
  async pathsFromSetup(): Promise<string[]> {
    return existsSync(this.#setupRecord) ? JSON.parse(await readFile(this.#setupRecord, "utf8")) : [];
  }

  recordPathsFromSetup(paths: string[]): Promise<void> {
    return writeFile(this.#setupRecord, JSON.stringify(paths));
  }

  /** The running sandbox, started if there is none. */
  sandbox(): Promise<Sandbox> {
    return this.#lifecycle.add(async () => {
      if (!this.#sandbox?.isOpen) this.#sandbox = await this.#startSandbox();
      this.#sandbox.allow(this.#hosts);
      return this.#sandbox;
    });
  }

  allow(hosts: string[]): void {
    this.#hosts = hosts;
    this.#sandbox?.allow(hosts);
  }

  /** A write elsewhere could seem to work, in one of the empty folders that hide the user's, and then be lost. */
  requireWritable(path: string): void {
    const target = resolve(this.files, path);
    if ([this.files, this.#home, this.#temporary, "/tmp"].some((folder) => isWithin(target, folder))) return;
    throw new Refusal("forbidden", `${path} is outside your workspace. Write under ${this.files}, or in $TMPDIR.`);
  }

  /** Ends every process in the sandbox. The files stay. */
  close(): Promise<void> {
    return this.#lifecycle.add(async () => this.#sandbox?.close());
  }

  /** Version managers look for their toolchains under $HOME, so the Worker's has links to the user's. */
  async #makeHome(): Promise<void> {
    await mkdir(this.#home);
    for (const toolchain of installedToolchains()) {
      await mkdir(dirname(join(this.#home, toolchain)), { recursive: true });
      await symlink(join(homedir(), toolchain), join(this.#home, toolchain));
    }
  }

  async #startSandbox(): Promise<Sandbox> {
    const { source, runtime, registries, onBlocked } = this.#parts;
    if (!existsSync(this.files)) throw new Refusal("not_found", `The workspace ${this.files} has been deleted.`);
    const { variables } = await registries;
    const sandbox = await runtime.start({
      cwd: this.files,
      writable: [this.files, this.#home, this.#temporary],
      readable: source ? [source.objects] : [],
      frozen: source ? [join(this.files, ".git/config"), join(this.files, ".git/hooks")] : [],
      variables: { ...variables, HOME: this.#home, TMPDIR: this.#temporary, TERM: "dumb", GIT_EDITOR: "true" },
      onBlocked,
    });
    const run = { sandbox, signal: new AbortController().signal, onProgress: () => {} };
    // The last sandbox may have ended in the middle of anything. A clone too broken for this is the Worker's to mend.
    if (source)
      await removeLocks(run)
        .then(() => endCheck(run))
        .catch(() => {});
    return sandbox;
  }
}
