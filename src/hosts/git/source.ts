// Drover's copy of a repository's history, which all its clones borrow and none can write.
// Borrowing from the user's own objects would break at their next `git gc`, and show their stashes.

import { existsSync } from "node:fs";
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { Refusal } from "../../core/errors.ts";
import type { ForgeRef } from "../../core/forge.ts";
import type { Author, Repo } from "../../core/repos.ts";
import { clip } from "../../core/text.ts";
import type { Base, Start } from "../../core/work.ts";
import { orNothing } from "../system/program.ts";
import { Branches, type BranchScope } from "./branches.ts";
import type { GitSettings } from "./git.ts";
import { commitAt, git, removeStaleLocks, userGit } from "./git.ts";
import type { Remote } from "./remote.ts";
import { fetchRemote, isKept, keeperOf } from "./remote.ts";
import { cloneRepository, remoteOf } from "./repository.ts";
import { accessOf } from "./settings.ts";
import { findStart, fromRemoteAlone, SNAPSHOT_SUBJECT } from "./start.ts";
import { findTip, type Tip } from "./target.ts";

const MAX_TEMPLATE_CHARACTERS = 10_000;
const RECENT_COMMITS = 20;

/** The git settings that log in to a repository's forge. */
export type ForgeLogin = (on: ForgeRef) => Promise<GitSettings>;

interface Logged {
  id: string;
  day: string;
  email: string;
  subject: string;
}

export class Source {
  readonly folder: string;
  /** The folders that a clone must be able to read. */
  readonly objects: string[];
  readonly #lender: Source | undefined;
  readonly #fetches = new PQueue({ concurrency: 1 });
  readonly #pending = new Map<string, Promise<Base>>();
  readonly #branches = new Map<BranchScope, Branches>();
  readonly #isPublic: boolean;
  readonly #forgeLogin: ForgeLogin;
  /** What never changes of a commit is asked of git once. */
  readonly #logs = new LRUCache<string, Logged[]>({
    max: 16,
    ignoreFetchAbort: true,
    fetchMethod: (commit) => this.#readLog(commit),
  });
  readonly #templates = new LRUCache<string, string>({
    max: 16,
    ignoreFetchAbort: true,
    fetchMethod: (commit) => this.#readTemplate(commit),
  });
  #objectFormat: string | undefined;
  #isReady = false;

  /** The one for public work holds nothing that the user has not pushed. With a `lender`, it holds only what that lacks. */
  constructor(folder: string, isPublic: boolean, forgeLogin: ForgeLogin, lender?: Source) {
    this.folder = folder;
    this.#isPublic = isPublic;
    this.#forgeLogin = forgeLogin;
    this.#lender = lender;
    this.objects = [join(folder, "objects"), ...(lender?.objects ?? [])];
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
          const remote = await this.remote(repo);
          const isPushedOnly = this.#isPublic && remote && start.kind === "default";
          const base = await (isPushedOnly
            ? fromRemoteAlone(this.folder, remote)
            : findStart(this.folder, repo.path, start, remote));
          await this.#keep(base.commit);
          return base;
        })
        .finally(() => this.#pending.delete(key));
    this.#pending.set(key, pinning);
    return pinning;
  }

  /** Where the branch that changes land on is now. With no name, it is the default one. */
  tipOf(repo: Repo, branch: string | null): Promise<Tip> {
    return this.#fetches.add(async () => {
      await this.#open(repo);
      const found = await findTip(this.folder, repo.path, branch, await this.remote(repo));
      await this.#keep(found.tip);
      return found;
    });
  }

  /** Makes sure of a commit that may have been chosen on another node. */
  async obtain(repo: Repo, commit: string): Promise<void> {
    if (this.#isReady && isKept(this.folder, commit)) return;
    await this.#fetches.add(async () => {
      await this.#open(repo);
      const fetchFrom = (url: string, settings: GitSettings = []): Promise<string | undefined> =>
        orNothing(userGit(this.folder, ["fetch", "--quiet", "--update-shallow", "--", url, commit], { settings }));
      const isHere = async (): Promise<boolean> => (await commitAt(this.folder, commit)) !== undefined;
      if (!this.#isPublic && !(await isHere())) await fetchFrom(repo.path);
      const remote = (await isHere()) ? undefined : await this.remote(repo);
      if (remote) await fetchFrom(remote.url, remote.access);
      if (!(await isHere()))
        throw new Refusal(
          "not_found",
          `It builds on commit ${commit}, which neither this host nor the remote has. Push that, or ask again.`,
        );
      await this.#keep(commit);
    });
  }

  async remote(repo: Repo): Promise<Remote | undefined> {
    const remote = await remoteOf(repo.path);
    const login = await this.#login(repo);
    return remote && { ...remote, login, access: [...(await accessOf(repo.path)), ...login] };
  }

  branches(scope: BranchScope): Branches {
    const branches = this.#lender?.branches(scope) ?? this.#branches.get(scope) ?? new Branches(this, scope);
    this.#branches.set(scope, branches);
    return branches;
  }

  /** Brings a branch of the remote here, where every clone can read it. Returns its head. */
  fetchBranch(repo: Repo, branch: string): Promise<string | undefined> {
    return this.#fetches.add(async () => {
      await this.#open(repo);
      const remote = await this.remote(repo);
      const { commit } = (remote && (await fetchRemote(this.folder, remote, [`refs/heads/${branch}`]))) ?? {};
      if (commit) await this.#keep(commit);
      return commit;
    });
  }

  async pullRequestTemplate(commit: string): Promise<string | undefined> {
    return (await this.#templates.forceFetch(commit)) || undefined;
  }

  async recentCommits(commit: string, drover: Author): Promise<Logged[]> {
    const all = await this.#logs.forceFetch(commit);
    // Drover's own commits are no evidence of the custom.
    const others = all.filter(({ email }) => email !== drover.email);
    return (others.length > 0 ? others : all).slice(0, RECENT_COMMITS);
  }

  async #readTemplate(commit: string): Promise<string> {
    const listing = await git(this.folder, [
      "ls-tree",
      "--name-only",
      commit,
      ".",
      ".github/",
      ".gitea/",
      ".forgejo/",
      "docs/",
    ]);
    const [path] = /^(.+\/)?pull_request_template(\.md|\.txt)?$/im.exec(listing) ?? [];
    const template = path && (await orNothing(git(this.folder, ["cat-file", "blob", `${commit}:${path}`])));
    return clip(template ?? "", MAX_TEMPLATE_CHARACTERS);
  }

  /** Makes a repository at `folder` that has all of this history without copying it. */
  async lend(folder: string, kind: "bare" | "checkout"): Promise<void> {
    this.#objectFormat ??= await git(this.folder, ["rev-parse", "--show-object-format"]);
    await init(folder, this.#objectFormat, kind);
    const gitFolder = kind === "bare" ? folder : join(folder, ".git");
    await writeFile(join(gitFolder, "objects/info/alternates"), `${this.objects[0]}\n`);
    const shallow = join(this.folder, "shallow");
    if (existsSync(shallow)) await copyFile(shallow, join(gitFolder, "shallow"));
    // Builds often take their version from `git describe`.
    const tags = await git(this.folder, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]);
    if (tags) await writeFile(join(gitFolder, "packed-refs"), `${tags}\n`);
  }

  async #readLog(commit: string): Promise<Logged[]> {
    const log = await git(this.folder, [
      "log",
      `--max-count=${RECENT_COMMITS * 10}`,
      "--no-merges",
      "--invert-grep",
      `--grep=^${SNAPSHOT_SUBJECT}$`,
      "--format=%h%x00%as%x00%ae%x00%s",
      commit,
    ]);
    return log.split("\n").map((line) => {
      const [id = "", day = "", email = "", subject = ""] = line.split("\0");
      return { id, day, email, subject };
    });
  }

  async #keep(commit: string): Promise<void> {
    if (!isKept(this.folder, commit)) await git(this.folder, ["update-ref", keeperOf(commit), commit]);
  }

  async #login({ forge }: Repo): Promise<GitSettings> {
    return forge ? this.#forgeLogin(forge) : [];
  }

  async #open(repo: Repo): Promise<void> {
    const { path, url } = repo;
    await this.#lender?.open(repo);
    if (url && !existsSync(path)) await cloneRepository(url, path, await this.#login(repo));
    if (this.#isReady) return;
    await removeStaleLocks(this.folder);
    if (this.#lender && !existsSync(join(this.folder, "objects/info/alternates"))) {
      const head = await commitAt(path, "HEAD");
      if (head) await this.#lender.obtain(repo, head);
      await this.#lender.lend(this.folder, "bare");
    } else await init(this.folder, await userGit(path, ["rev-parse", "--show-object-format"]), "bare");
    this.#isReady = true;
  }
}

async function init(folder: string, objectFormat: string, kind: "bare" | "checkout"): Promise<void> {
  await mkdir(folder, { recursive: true });
  await git(folder, ["init", "--template=", `--object-format=${objectFormat}`, ...(kind === "bare" ? ["--bare"] : [])]);
}
