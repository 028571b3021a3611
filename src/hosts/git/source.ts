// Drover's copy of a repository's history, which all its clones borrow and none can write.
// Borrowing from the user's own objects would break at their next `git gc`, and show their stashes.
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, glob, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import PQueue from "p-queue";
import type { Repo } from "../../core/repos.ts";
import type { Base, Start } from "../../core/work.ts";
import { git, userGit } from "./git.ts";
import { cloneRepository } from "./repository.ts";
import { findStart, SNAPSHOT_SUBJECT } from "./start.ts";

export class Source {
  readonly folder: string;
  readonly objects: string;
  readonly #fetches = new PQueue({ concurrency: 1 });
  readonly #pending = new Map<string, Promise<Base>>();
  #isReady = false;

  constructor(sources: string, repo: string) {
    this.folder = join(sources, `${hash("sha256", repo).slice(0, 16)}.git`);
    this.objects = join(this.folder, "objects");
  }

  /** Makes sure that the repository is there, cloning it if it has a URL. */
  open(repo: Repo): Promise<void> {
    return this.#fetches.add(() => this.#open(repo));
  }

  /** Chooses the commit that work starts from, and keeps it whatever the user does to their repository later. */
  pin(repo: Repo, start: Start): Promise<Base> {
    // Five tasks in one message share one fetch.
    const key = JSON.stringify(start);
    const pinning =
      this.#pending.get(key) ??
      this.#fetches
        .add(async () => {
          await this.#open(repo);
          const base = await findStart(this.folder, repo.path, start);
          await git(this.folder, ["update-ref", `refs/bases/${base.commit}`, base.commit]);
          return base;
        })
        .finally(() => this.#pending.delete(key));
    this.#pending.set(key, pinning);
    return pinning;
  }

  /** Makes a repository at `folder` that has all of this history without copying it. */
  async lend(folder: string, kind: "bare" | "checkout"): Promise<void> {
    await init(folder, await git(this.folder, ["rev-parse", "--show-object-format"]), kind);
    const gitFolder = kind === "bare" ? folder : join(folder, ".git");
    await writeFile(join(gitFolder, "objects/info/alternates"), `${this.objects}\n`);
    const shallow = join(this.folder, "shallow");
    if (existsSync(shallow)) await copyFile(shallow, join(gitFolder, "shallow"));
    // Builds often take their version from `git describe`.
    const tags = await git(this.folder, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]);
    if (tags) await writeFile(join(gitFolder, "packed-refs"), `${tags}\n`);
  }

  async recentSubjects(commit: string): Promise<string[]> {
    return (
      await git(this.folder, [
        "log",
        "--max-count=20",
        "--no-merges",
        "--invert-grep",
        `--grep=^${SNAPSHOT_SUBJECT}$`,
        "--format=%s",
        commit,
      ])
    ).split("\n");
  }

  async #open({ path, url }: Repo): Promise<void> {
    if (url) await cloneRepository(url, path);
    if (this.#isReady) return;
    // This process alone writes here, so any lock is from one that was killed.
    for await (const lock of glob("{*,refs/**/*}.lock", { cwd: this.folder })) await rm(join(this.folder, lock));
    await init(this.folder, await userGit(path, ["rev-parse", "--show-object-format"]), "bare");
    this.#isReady = true;
  }
}

async function init(folder: string, objectFormat: string, kind: "bare" | "checkout"): Promise<void> {
  await mkdir(folder, { recursive: true });
  await git(folder, ["init", "--template=", `--object-format=${objectFormat}`, ...(kind === "bare" ? ["--bare"] : [])]);
}
