// A folder of files, with a home and a temporary folder of its own, and the sandbox that runs in it.

import { existsSync } from "node:fs";
import { mkdir, readFile, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import PQueue from "p-queue";
import { Refusal } from "../../core/errors.ts";
import type { Needs } from "../../core/repos.ts";
import { plainFolder, writePlainFile } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import type { Run } from "./command.ts";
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

export class Site {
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
    this.files = join(folder, "files");
    this.home = join(folder, "home");
    this.temporary = join(folder, "tmp");
    this.#parts = { ...parts };
  }

  /** Version managers look for their toolchains under $HOME, so this home has links to the user's. */
  async furnish(): Promise<void> {
    for (const folder of [this.files, this.home, this.temporary]) await mkdir(folder, { recursive: true });
    for (const toolchain of installedToolchains().filter((each) => !existsSync(join(this.home, each)))) {
      await plainFolder(this.home, dirname(toolchain));
      await orNothing(symlink(join(homedir(), toolchain), join(this.home, toolchain)));
    }
    // mise keeps its default versions in one file with variables, which may be secret.
    const mise = ".config/mise/config.toml";
    const tables = (await orNothing(readFile(join(homedir(), mise), "utf8")))?.split(/^(?=\[)/m);
    const tools = tables?.find((table) => table.startsWith("[tools]"));
    if (tools) await writePlainFile(this.home, mise, tools);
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
    if (!existsSync(this.files)) throw new Refusal("not_found", `The workspace ${this.files} has been deleted.`);
    const ports = await assignPorts(needs.services, runtime.hasOwnNetwork);
    const own = Object.entries(needs.env).map(([name, value]) => [
      name,
      value.replace(/\$\{?(\w+)\}?/g, (text, port) => ports[port] ?? text),
    ]);
    this.#hasVariables = own.length > 0;
    const sandbox = await runtime.start({
      cwd: this.files,
      writable: [this.files, this.home, this.temporary],
      readable: objects,
      frozen: objects.length > 0 ? [join(this.files, ".git/config"), join(this.files, ".git/hooks")] : [],
      hidden,
      variables: {
        ...(await registries).variables,
        TERM: "dumb",
        GIT_EDITOR: "true",
        // Otherwise Go makes its cache read-only, and nothing can delete it.
        GOFLAGS: "-modcacherw",
        MISE_TRUSTED_CONFIG_PATHS: this.folder,
        ...ports,
        ...Object.fromEntries(own),
        HOME: this.home,
        TMPDIR: this.temporary,
        // These ignore TMPDIR: zsh for its here-documents, and Apple's git, make and python3 for their cache.
        TMPPREFIX: join(this.temporary, "zsh"),
        xcrun_db: join(this.temporary, "xcrun_db"),
      },
      onBlocked,
    });
    await onStart?.({ sandbox, signal: new AbortController().signal, onProgress: () => {} });
    sandbox.allow(this.#parts.hosts);
    return sandbox;
  }
}
