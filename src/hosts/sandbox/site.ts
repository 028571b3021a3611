// A folder of files, with a home and a temporary folder of its own, and the sandbox that runs in it.

import { existsSync } from "node:fs";
import { mkdir, readFile, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import PQueue from "p-queue";
import { Refusal } from "../../core/errors.ts";
import type { Needs } from "../../core/repos.ts";
import { isReal, plainFolder, writePlainFile } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import type { Run } from "./command.ts";
import { prepareJava } from "./java.ts";
import { type Placement, placementOf } from "./placement.ts";
import type { Registries } from "./registries.ts";
import type { SandboxRuntime } from "./runtime.ts";
import type { Sandbox } from "./sandbox.ts";
import { assignPorts, startServices } from "./services.ts";
import { installedToolchains } from "./view.ts";

export interface SiteParts {
  runtime: SandboxRuntime;
  registries: Promise<Registries>;
  /** The history that its clone borrows. None for a scratch folder. */
  objects: string[];
  /** The user's checkouts. */
  hidden: string[];
  needs: Pick<Needs, "env" | "services">;
  hosts: string[];
  onBlocked(host: string): void;
  /** Runs in each new sandbox before anything else does. */
  onStart?(run: Run): Promise<void>;
}

export interface SitePaths {
  folder: string;
  files: string;
  home: string;
  temporary: string;
}

export class Site implements SitePaths {
  readonly folder: string;
  readonly files: string;
  readonly home: string;
  readonly temporary: string;
  readonly #parts: SiteParts;
  readonly #lifecycle = new PQueue({ concurrency: 1 });
  readonly #services = new WeakMap<Sandbox, Promise<string | undefined>>();
  readonly #alsoAllowed = new Set<string>();
  #sandbox: Sandbox | undefined;
  /** Its last sandbox was started with variables of the repository's. */
  #hasVariables = false;

  constructor(folder: string, parts: SiteParts) {
    this.folder = folder;
    ({ files: this.files, home: this.home, temporary: this.temporary } = pathsIn(folder));
    this.#parts = { ...parts };
  }

  /** Its paths inside the sandbox. */
  get seen(): SitePaths {
    return pathsIn(this.#placement?.seenAt ?? this.folder);
  }

  get #placement(): Placement | undefined {
    return this.#parts.runtime.hasNamespaces ? placementOf(this.folder) : undefined;
  }

  /** Version managers look for their toolchains under $HOME, so this home has links to the user's. */
  async furnish(): Promise<void> {
    await mkdir(this.folder, { recursive: true });
    for (const folder of [this.files, this.home, this.temporary]) await plainFolder(this.folder, basename(folder));
    for (const toolchain of installedToolchains().filter((each) => !existsSync(join(this.home, each)))) {
      await plainFolder(this.home, dirname(toolchain));
      await orNothing(symlink(join(homedir(), toolchain), join(this.home, toolchain)));
    }
    // mise keeps its default versions in one file with variables, which may be secret.
    const mise = ".config/mise/config.toml";
    const tables = (await orNothing(readFile(join(homedir(), mise), "utf8")))?.split(/^(?=\[)/m);
    const tools = tables?.find((table) => table.startsWith("[tools]"));
    if (tools) await writePlainFile(this.home, mise, tools);
    for (const [name, text] of Object.entries((await this.#parts.registries).files))
      await writePlainFile(this.home, name, text);
  }

  /** Whether what listens in its sandbox is out of the reach of others. */
  get hasOwnNetwork(): boolean {
    return this.#parts.runtime.hasNamespaces;
  }

  get hasBrowser(): boolean {
    return this.#parts.runtime.hasBrowser;
  }

  requireSandbox(): Promise<void> {
    return this.#parts.runtime.require();
  }

  /** A way to run things in the sandbox, which is started if it is not running. */
  async enter(signal: AbortSignal, onProgress: Run["onProgress"] = () => {}): Promise<Run> {
    signal.throwIfAborted();
    const sandbox = await this.#lifecycle.add(async () => {
      if (!this.#sandbox?.isOpen) this.#sandbox = await this.#start();
      return this.#sandbox;
    });
    return { sandbox, signal, onProgress };
  }

  /** Starts the repository's services, once per sandbox. Returns what went wrong, if anything did. */
  serve(run: Run): Promise<string | undefined> {
    const starting =
      this.#services.get(run.sandbox) ??
      startServices({ ...run, signal: new AbortController().signal }, this.#parts.needs.services);
    this.#services.set(run.sandbox, starting);
    return starting;
  }

  /** Hosts change at once; the rest, with the next sandbox. */
  update(changes: Partial<Pick<SiteParts, "hosts" | "needs" | "hidden">>): void {
    Object.assign(this.#parts, changes);
    this.#sandbox?.allow([...this.#parts.hosts, ...this.#alsoAllowed]);
  }

  /** Whatever hosts it is given later. */
  alsoAllow(host: string): void {
    this.#alsoAllowed.add(host);
    this.update({});
  }

  /** Ends every process in the sandbox. The files stay. */
  close(): Promise<void> {
    return this.#lifecycle.add(async () => this.#sandbox?.close());
  }

  /** Ends a sandbox that has the repository's variables, or files like them. The next starts only after `afterwards`. */
  withdrawVariables({ hasFiles, afterwards }: { hasFiles(): boolean; afterwards(): Promise<void> }): Promise<void> {
    this.#parts.needs = { ...this.#parts.needs, env: {} };
    return this.#lifecycle.add(async () => {
      if (!this.#hasVariables && !hasFiles()) return;
      await this.#sandbox?.close();
      this.#hasVariables = false;
      await afterwards();
    });
  }

  async #start(): Promise<Sandbox> {
    const { runtime, registries, objects, hidden, needs, onBlocked, onStart } = this.#parts;
    if (!isReal(this.files)) throw new Refusal("not_found", `The workspace ${this.files} has been deleted.`);
    const ports = await assignPorts(needs.services, runtime.hasNamespaces);
    const own = Object.entries(needs.env).map(([name, value]) => [
      name,
      value.replace(/\$\{?(\w+)\}?/g, (text, port) => ports[port] ?? text),
    ]);
    this.#hasVariables = own.length > 0;
    const { seen } = this;
    const java = await prepareJava(join(dirname(this.folder), "java"));
    const sandbox = await runtime.start({
      cwd: this.files,
      placement: this.#placement,
      writable: [this.files, this.home, this.temporary],
      readable: [...objects, ...java.readable],
      frozen: objects.length > 0 ? [join(this.files, ".git/config"), join(this.files, ".git/hooks")] : [],
      hidden,
      variables: {
        ...(await registries).variables,
        ...java.variablesFor(seen),
        TERM: "dumb",
        GIT_EDITOR: "true",
        // Otherwise Go makes its cache read-only, and nothing can delete it.
        GOFLAGS: "-modcacherw",
        // What Cargo compiles on the way then stays among the caches, which a check has too.
        CARGO_BUILD_BUILD_DIR: join(seen.home, ".cache/cargo-build"),
        // An environment in the home would outlast a setup that starts over.
        POETRY_VIRTUALENVS_IN_PROJECT: "true",
        // The system's folder of gems cannot be written.
        BUNDLE_PATH: "vendor/bundle",
        MISE_TRUSTED_CONFIG_PATHS: seen.folder,
        ...ports,
        ...Object.fromEntries(own),
        HOME: seen.home,
        TMPDIR: seen.temporary,
        // These ignore TMPDIR: zsh for its here-documents, and Apple's git, make and python3 for their cache.
        TMPPREFIX: join(seen.temporary, "zsh"),
        xcrun_db: join(seen.temporary, "xcrun_db"),
      },
      onBlocked,
    });
    await onStart?.({ sandbox, signal: new AbortController().signal, onProgress: () => {} });
    sandbox.allow(this.#parts.hosts);
    return sandbox;
  }
}

function pathsIn(folder: string): SitePaths {
  return { folder, files: join(folder, "files"), home: join(folder, "home"), temporary: join(folder, "tmp") };
}
