// Sets up the sandbox library once per process, and starts sandboxes with it.

import { randomBytes } from "node:crypto";
import { mkdirSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { quote } from "shell-quote";
import { Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { listed } from "../../core/text.ts";
import { type Browser, writeBrowserCommands } from "../browser/commands.ts";
import { Guard, type Limits, type Overuse } from "../limits/guard.ts";
import { Room } from "../limits/room.ts";
import { diagnose } from "./diagnosis.ts";
import { missingPackages } from "./install.ts";
import { makeMacExtras, withMacRules } from "./macos.ts";
import { canLayer, type Placement, withPlacement } from "./placement.ts";
import { type Access, basePolicy, filePolicy } from "./policy.ts";
import { RunFolder } from "./run-folder.ts";
import { type Launch, Sandbox } from "./sandbox.ts";
import { SupervisorProgram } from "./supervisor-program.ts";
import { findProgram, passedVariables, privateFolders, realPaths, toolFolders } from "./view.ts";
import { writeWrappers } from "./wrappers.ts";

const IS_LINUX = process.platform === "linux";
const IS_MAC = process.platform === "darwin";
const LIBRARY_HELPERS = fileURLToPath(new URL("../vendor", import.meta.resolve("@anthropic-ai/sandbox-runtime")));

const TURNED_OFF = "The sandbox is turned off in config.yaml: Workers can read and change whatever you can.";

/**
 * How a template is shared with its copies. Those that are `placed` are all seen at one path, and those that are
 * `layered` also share the large files, through an overlay.
 */
export type Sharing = "none" | "placed" | "layered";

export interface Enclosure extends Access {
  cwd: string;
  /** It takes the place of what is `writable`. */
  placement?: Placement;
  variables: Record<string, string>;
  /** Told of each `host:port` that the sandbox was refused. */
  onBlocked(host: string): void;
}

export interface SandboxSettings extends Limits {
  enabled: boolean;
  home: Home;
  /** Beyond the folders that are always private. */
  hidden?: string[];
  /** Folders that the owner has opened, inside those. */
  readable?: string[];
}

export class SandboxRuntime {
  readonly room: Room;
  /** Told of each sandbox that is ended for what it took, by the folder that it ran in. */
  onOveruse: (cwd: string, overuse: Overuse, isTold: boolean) => void = () => {};
  readonly #guard: Guard;
  readonly #settings: SandboxSettings;
  /** Holds the supervisor and the wrappers. It is in the home, where no system clears files away. */
  readonly #programs: string;
  readonly #supervisor: SupervisorProgram;
  readonly #privateFolders = privateFolders();
  readonly #watchers = new Map<string, Enclosure["onBlocked"]>();
  #runFolder: RunFolder;
  #renewal: Promise<void> | undefined;
  #knownProblem: string | undefined;
  #sharing: Sharing = "none";
  #browser: Browser | undefined;
  /** Why no sandbox can start here, if none can. */
  readonly problem: Promise<string | undefined>;

  constructor(settings: SandboxSettings) {
    this.#settings = settings;
    this.#runFolder = new RunFolder(settings.home);
    mkdirSync(settings.home.workspaces, { recursive: true });
    this.room = new Room(settings.home.workspaces);
    this.#guard = new Guard(this.room, settings);
    this.#programs = join(realpathSync(settings.home.root), "sandbox");
    this.#supervisor = new SupervisorProgram(this.#programs);
    this.problem = this.#initialise().then(() => undefined, diagnose);
    void this.problem.then((problem) => {
      this.#knownProblem = problem;
    });
  }

  /** Whether each sandbox has a loopback and mounts of its own. */
  get hasNamespaces(): boolean {
    return IS_LINUX && this.#settings.enabled;
  }

  get hasBrowser(): boolean {
    return this.#browser !== undefined;
  }

  /** Those that are known by now. */
  problems(): string[] {
    return this.#settings.enabled ? [this.#knownProblem ?? []].flat() : [TURNED_OFF];
  }

  async require(): Promise<void> {
    const problem = await this.problem;
    if (problem) throw new Refusal("unavailable", problem);
  }

  async sharing(): Promise<Sharing> {
    await this.require();
    return this.#sharing;
  }

  async start(enclosure: Enclosure): Promise<Sandbox> {
    await this.require();
    try {
      if (this.#runFolder.hasLostSockets) this.#renewal ??= this.#renew();
      await this.#renewal;
      return await this.#start(enclosure);
    } catch (error) {
      if (error instanceof Refusal && error.code === "conflict") throw error;
      throw new Refusal("unavailable", await diagnose(error));
    }
  }

  async close(): Promise<void> {
    await this.problem;
    this.#guard.stop();
    await SandboxManager.reset();
    this.#runFolder.remove();
  }

  async #initialise(): Promise<void> {
    mkdirSync(this.#programs, { recursive: true });
    await this.#supervisor.install();
    const confinement = this.#settings.enabled ? process.platform : "none";
    this.#browser = writeBrowserCommands(join(this.#programs, "browser"), confinement, findProgram);
    if (!this.#settings.enabled) return;
    const missing = missingPackages();
    if (missing.length > 0) throw new Error(`this machine lacks ${listed(missing)}`);

    await this.#startLibrary();
    SandboxManager.getSandboxViolationStore().subscribe((violations) => {
      const { line = "", command = "" } = violations.at(-1) ?? {};
      const [, host] = /^deny network-outbound (\S+) \(host is not on the allow list\)/.exec(line) ?? [];
      if (host) this.#watchers.get(command)?.(host.toLowerCase());
    });
    const trial = {
      cwd: this.#programs,
      writable: [],
      readable: [],
      frozen: [],
      hidden: [],
      variables: {},
      onBlocked: () => {},
    };
    await (await this.#start(trial)).close();
    if (IS_LINUX) this.#sharing = (await canLayer(this.#settings.home.workspaces)) ? "layered" : "placed";
  }

  #startLibrary(): Promise<void> {
    const config = { ...basePolicy(process.platform), ...(IS_LINUX && writeWrappers(this.#programs)) };
    return this.#runFolder.enter(() => keepingSignals(() => SandboxManager.initialize(config)));
  }

  /** For when somebody has emptied the temporary folder. */
  async #renew(): Promise<void> {
    try {
      await SandboxManager.reset();
      this.#runFolder.remove();
      this.#runFolder = new RunFolder(this.#settings.home);
      await this.#startLibrary();
    } finally {
      this.#renewal = undefined;
    }
  }

  async #start(enclosure: Enclosure): Promise<Sandbox> {
    // The library would route private ranges round its proxy, and so nowhere.
    const noProxy = "localhost,127.0.0.1,::1";
    const variables = Object.entries({
      ...this.#withBrowser(enclosure.variables),
      NO_PROXY: noProxy,
      no_proxy: noProxy,
    });
    const supervisor = this.#supervisor.commandLine();
    const command = quote(["env", ...variables.map(([name, value]) => `${name}=${value}`), ...supervisor]);
    const unconfined = { command, env: passedVariables(), hasOwnNetwork: false, allow: () => {}, release: () => {} };
    const confinement = this.#settings.enabled ? await this.#confine(command, enclosure) : unconfined;
    const limits: Launch["limits"] = {
      guard: this.#guard,
      folders: enclosure.placement ? [enclosure.placement.folder] : enclosure.writable,
      onOveruse: (...what) => this.onOveruse(enclosure.cwd, ...what),
    };
    return Sandbox.start({ limits, ...confinement, cwd: enclosure.cwd });
  }

  #withBrowser(variables: Enclosure["variables"]): Enclosure["variables"] {
    if (!this.#browser) return variables;
    const PATH = [this.#browser.commands, variables.PATH ?? passedVariables().PATH].join(delimiter);
    return { ...this.#browser.variables, ...variables, PATH };
  }

  async #confine(command: string, enclosure: Enclosure): Promise<Omit<Launch, "cwd">> {
    const { home, hidden: always = [], readable = [] } = this.#settings;
    const hidden = [...new Set([...this.#privateFolders, ...realPaths([home.root, ...always, ...enclosure.hidden])])];
    // The library would let every Worker share this folder, and on macOS also make it.
    const { placement } = enclosure;
    const frozen = [
      ...(placement ? [] : enclosure.frozen),
      ...(IS_MAC ? ["/private/tmp/claude"] : realPaths(["/tmp/claude"])),
    ];
    const own = [realpathSync(LIBRARY_HELPERS), this.#programs, this.#runFolder.path];
    const tools = [...toolFolders(), ...realPaths([...readable, ...(this.#browser?.readable ?? [])]), ...own];
    const mac = IS_MAC ? await makeMacExtras() : undefined;
    const writable = [...(placement ? [] : enclosure.writable), ...(mac?.writable ?? [])];
    const filesystem = filePolicy({ ...enclosure, writable, hidden, frozen }, tools);
    // The proxy tells sandboxes apart by this id alone, so it must be unguessable.
    const commandId = randomBytes(24).toString("hex");
    const options = { commandId, commandText: commandId };
    const wrapped = await SandboxManager.wrapWithSandbox(
      `${this.#guard.processLimit}exec ${command}`,
      "bash",
      { filesystem },
      undefined,
      options,
    );
    const placed = placement ? withPlacement(wrapped, placement, enclosure.frozen) : wrapped;
    this.#watchers.set(commandId, enclosure.onBlocked);
    return {
      command: mac ? withMacRules(placed) : placed,
      env: { ...passedVariables(), ...mac?.variables },
      hasOwnNetwork: IS_LINUX,
      allow: (allowedDomains) => SandboxManager.registerCommandNetworkLists(commandId, { allowedDomains }),
      release: () => {
        this.#watchers.delete(commandId);
        SandboxManager.unregisterCommandNetworkLists(commandId);
        SandboxManager.cleanupAfterCommand();
        void mac?.remove();
      },
    };
  }
}

/** The library would take every sandbox's network down at a signal, while commands are still given time to end. */
async function keepingSignals(initialise: () => Promise<void>): Promise<void> {
  const dismiss = (event: string, listener: () => void): void => {
    if (event === "SIGINT" || event === "SIGTERM") queueMicrotask(() => process.off(event, listener));
  };
  process.on("newListener", dismiss);
  await initialise().finally(() => process.off("newListener", dismiss));
}
