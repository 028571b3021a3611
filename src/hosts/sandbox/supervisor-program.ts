// The supervisor as a program that a sandbox can start. Every task starts two or more, so its start must be cheap.

import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import { runProgram } from "../system/program.ts";

/** Making a snapshot costs as much as it saves in this many starts. */
const STARTS_BEFORE_SNAPSHOT = 6;
/** Node's own builds start from a snapshot. Others, such as conda's, compile all of Node's JavaScript at each start. */
const LACKS_SNAPSHOT = (process.config.variables as Record<string, unknown>).node_use_node_snapshot === false;

export class SupervisorProgram {
  readonly #script: string;
  readonly #snapshot: string;
  #starts = 0;
  /** A snapshot fits only the Node that made it. */
  #snapshotsNode: string | undefined;

  /** Sandboxes must be able to read `folder`, and not to write it. */
  constructor(folder: string) {
    this.#script = join(folder, "supervisor.cjs");
    this.#snapshot = join(folder, "supervisor.snapshot");
  }

  async install(): Promise<void> {
    writeFileSync(this.#script, await readSource());
  }

  /** For one more start. */
  commandLine(): string[] {
    if (++this.#starts === STARTS_BEFORE_SNAPSHOT && LACKS_SNAPSHOT)
      this.#makeSnapshot().catch((error: unknown) =>
        log.trace(`Sandboxes start with no snapshot: ${messageOf(error)}`),
      );
    const hasSnapshot = this.#snapshotsNode && this.#snapshotsNode === stampOfNode() && existsSync(this.#snapshot);
    // Homebrew deletes the running Node when it installs the next.
    const node = existsSync(process.execPath) ? process.execPath : "node";
    return [node, "--disable-sigusr1", ...(hasSnapshot ? ["--snapshot-blob", this.#snapshot] : [this.#script])];
  }

  async #makeSnapshot(): Promise<void> {
    const [stamp, builder] = [stampOfNode(), `${this.#snapshot}.cjs`];
    writeFileSync(
      builder,
      `for (const name of ["child_process", "net", "stream"]) process.getBuiltinModule(name);
require("node:v8").startupSnapshot.setDeserializeMainFunction(() => {\n${readFileSync(this.#script, "utf8")}\n});`,
    );
    // Every sandbox can read the snapshot, so the process that it is taken of gets no variables.
    const runNode = (...args: string[]): Promise<string> =>
      runProgram(process.execPath, ["--snapshot-blob", this.#snapshot, ...args], { env: {} });
    await runNode("--build-snapshot", builder);
    // With no input, a supervisor says that it is ready, and ends.
    if (JSON.parse(await runNode()).kind === "ready") this.#snapshotsNode = stamp;
  }
}

function stampOfNode(): string | undefined {
  const stats = statSync(process.execPath, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.mtimeMs}`;
}

/** Stripped once, by a process that then ends: a Node that has stripped types stays 35 MB larger. */
function readSource(): Promise<string> {
  const extension = extname(import.meta.filename);
  const input = readFileSync(join(import.meta.dirname, `supervisor${extension}`), "utf8");
  const strip = 'require("node:module").stripTypeScriptTypes(fs.readFileSync(0, "utf8"))';
  return extension === ".ts" ? runProgram(process.execPath, ["--print", strip], { input }) : Promise.resolve(input);
}
