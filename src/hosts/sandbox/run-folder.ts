// The folder of this run's sockets. A socket's path must be short, so it is among the system's temporary files.
// Systems delete old files there, though not live sockets, so nothing else that is needed later may lie in it.
import { existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { Home } from "../../core/home.ts";

const PREFIX = "drover-run-";

export class RunFolder {
  readonly path: string;
  readonly #home: Home;
  readonly #before = { temporary: process.env.TMPDIR, working: process.cwd() };
  #sockets: string[] = [];

  /** The home gets a link to it, by which the next start finds what a crash has left. */
  constructor(home: Home) {
    removeFolderOf(home);
    this.#home = home;
    this.path = realpathSync(mkdtempSync(join(tmpdir(), PREFIX)));
    symlinkSync(this.path, home.run);
  }

  /** The library puts its sockets in the temporary folder, and guards and litters the working one. */
  async enter(makeSockets: () => Promise<void>): Promise<void> {
    process.env.TMPDIR = this.path;
    process.chdir(this.path);
    await makeSockets();
    this.#sockets = readdirSync(this.path).filter((name) => name.endsWith(".sock"));
  }

  get hasLostSockets(): boolean {
    return this.#sockets.some((name) => !existsSync(join(this.path, name)));
  }

  /** Also undoes `enter`, for a process that goes on. */
  remove(): void {
    const { temporary, working } = this.#before;
    if (temporary === undefined) delete process.env.TMPDIR;
    else process.env.TMPDIR = temporary;
    process.chdir(existsSync(working) ? working : "/");
    removeFolderOf(this.#home);
  }
}

function removeFolderOf(home: Home): void {
  const folder = existsSync(home.run) && realpathSync(home.run);
  if (folder && basename(folder).startsWith(PREFIX)) rmSync(folder, { recursive: true, force: true });
  rmSync(home.run, { force: true });
}
