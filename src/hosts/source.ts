// Drover's copy of a repository's history, which all its clones borrow and none can write.
// Borrowing from the user's own objects would break at their next `git gc`, and show their stashes.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, glob, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import PQueue from "p-queue";
import type { Base } from "../core/work.ts";
import { git, userGit } from "./git.ts";
import { currentBase } from "./repository.ts";

export class Source {
  readonly objects: string;
  readonly #repo: string;
  readonly #folder: string;
  readonly #fetches = new PQueue({ concurrency: 1 });
  #isReady = false;

  constructor(sources: string, repo: string) {
    this.#repo = repo;
    this.#folder = join(sources, `${createHash("sha256").update(repo).digest("hex").slice(0, 16)}.git`);
    this.objects = join(this.#folder, "objects");
  }

  /** Chooses the commit that work starts from, and keeps it whatever the user does to their repository later. */
  pin(): Promise<Base> {
    return this.#fetches.add(async () => {
      const base = await currentBase(this.#repo);
      if (!this.#isReady) await this.#makeReady();
      await userGit(this.#folder, "fetch", "--update-shallow", this.#repo, `${base.commit}:refs/bases/${base.commit}`);
      return base;
    });
  }

  /** Makes a repository at `folder` that has all of this history without copying it. */
  async lend(folder: string, kind: "bare" | "checkout"): Promise<void> {
    await init(folder, await git(this.#folder, "rev-parse", "--show-object-format"), kind);
    const gitFolder = kind === "bare" ? folder : join(folder, ".git");
    await writeFile(join(gitFolder, "objects/info/alternates"), `${this.objects}\n`);
    const shallow = join(this.#folder, "shallow");
    if (existsSync(shallow)) await copyFile(shallow, join(gitFolder, "shallow"));
    // Builds often take their version from `git describe`.
    const tags = await git(this.#folder, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags");
    if (tags) await writeFile(join(gitFolder, "packed-refs"), `${tags}\n`);
  }

  async #makeReady(): Promise<void> {
    // This process alone writes here, so any lock is from one that was killed.
    for await (const lock of glob("{*,refs/**/*}.lock", { cwd: this.#folder })) await rm(join(this.#folder, lock));
    await init(this.#folder, await userGit(this.#repo, "rev-parse", "--show-object-format"), "bare");
    this.#isReady = true;
  }
}

async function init(folder: string, objectFormat: string, kind: "bare" | "checkout"): Promise<void> {
  await mkdir(folder, { recursive: true });
  await git(folder, "init", "--template=", `--object-format=${objectFormat}`, ...(kind === "bare" ? ["--bare"] : []));
}
