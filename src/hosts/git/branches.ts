// The repository's branches as a clone sees them. They lie in a bare repository that is its `origin`, and that it cannot write.

import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import PQueue from "p-queue";
import { replaceFile } from "../../core/disk.ts";
import type { Repo } from "../../core/repos.ts";
import { orNothing } from "../system/program.ts";
import { type GitSettings, git, removeStaleLocks, userGit } from "./git.ts";
import { ANSWER_SECONDS, type Remote } from "./remote.ts";
import { localDefaultBranch } from "./start.ts";

const LISTING = "listing.json";

/**
 * `pushed` is what the remote has. The `team` also sees the local branches of a repository with no remote, and the person
 * whose checkout it is sees their `own` in any case.
 */
export type BranchScope = "pushed" | "team" | "own";

/** Commits, by the names of their branches. */
type Heads = [name: string, commit: string][];

interface Listing {
  defaultBranch: string | undefined;
  origin: Heads;
  local: Heads;
}

interface Lender {
  folder: string;
  remote(repo: Repo): Promise<Remote | undefined>;
  lend(folder: string, kind: "bare"): Promise<void>;
}

export class Branches {
  readonly folder: string;
  readonly #source: Lender;
  readonly #scope: BranchScope;
  readonly #queue = new PQueue({ concurrency: 1 });
  /** What each place had when it was last fetched from. */
  readonly #seen = new Map<string, { advertised: string; heads: Heads }>();
  #next: Promise<void> | undefined;
  #listing: Listing;

  constructor(source: Lender, scope: BranchScope) {
    this.#source = source;
    this.#scope = scope;
    this.folder = `${source.folder}.${scope}`;
    // A sandbox is shown only those folders that exist when it starts.
    mkdirSync(this.folder, { recursive: true });
    const saved = join(this.folder, LISTING);
    this.#listing = existsSync(saved)
      ? JSON.parse(readFileSync(saved, "utf8"))
      : { defaultBranch: undefined, origin: [], local: [] };
  }

  get defaultBranch(): string | undefined {
    return this.#listing.defaultBranch;
  }

  /**
   * Lines for a clone's packed-refs. Git looks for a plain name such as `main` under refs/remotes too, so those stand there,
   * apart from the Worker's own branches. The default one is the remote's, since that is where work starts.
   */
  get refs(): string[] {
    const { defaultBranch, origin, local } = this.#listing;
    const plain = new Map([...local, ...origin.filter(([name]) => name === defaultBranch)]);
    return [
      ...origin.map(([name, commit]) => `${commit} refs/remotes/origin/${name}`),
      ...[...plain].flatMap(([name, commit]) => (/^origin(\/|$)/.test(name) ? [] : `${commit} refs/remotes/${name}`)),
    ];
  }

  /** All that a Worker may have merged from others. */
  get commits(): string[] {
    return [...this.#listing.origin, ...this.#listing.local].map(([, commit]) => commit);
  }

  /** Of a branch that the team can see. */
  headOf(branch: string): string | undefined {
    const heads = new Map(this.#listing.origin);
    return heads.get(branch) ?? heads.get(branch.replace(/^origin\//, ""));
  }

  /** All who ask while one look is under way share the next. */
  refresh(repo: Repo): Promise<void> {
    this.#next ??= this.#queue.add(async () => {
      await Promise.resolve();
      this.#next = undefined;
      await this.#look(repo);
    });
    return this.#next;
  }

  async #look(repo: Repo): Promise<void> {
    const remote = await this.#source.remote(repo);
    if (!existsSync(join(this.folder, LISTING))) await this.#source.lend(this.folder, "bare");
    else if (this.#seen.size === 0) await removeStaleLocks(this.folder);
    const origin = await this.#originOf(repo, remote);
    // These go into its own folder, which the sandboxes of other audiences are not shown.
    const own = remote && this.#scope === "own" ? await this.#fetch(this.folder, repo.path, "refs/heads") : [];
    const local = remote ? own : origin;
    if (JSON.stringify([origin, local]) === JSON.stringify([this.#listing.origin, this.#listing.local])) return;
    this.#listing = { defaultBranch: await localDefaultBranch(repo.path, remote), origin, local };
    const heads = origin.map(([name, commit]) => `${commit} refs/heads/${name}\n`);
    replaceFile(join(this.folder, "packed-refs"), heads.join(""));
    replaceFile(join(this.folder, "HEAD"), `ref: refs/heads/${this.defaultBranch ?? "main"}\n`);
    replaceFile(join(this.folder, LISTING), JSON.stringify(this.#listing));
  }

  async #originOf(repo: Repo, remote: Remote | undefined): Promise<Heads> {
    const { folder } = this.#source;
    if (!remote) return this.#scope === "pushed" ? [] : this.#fetch(folder, repo.path, "refs/heads");
    // Whoever has cloned only the latest commits would not want all history fetched for the sake of other branches.
    const only = existsSync(join(folder, "shallow")) ? await localDefaultBranch(repo.path, remote) : undefined;
    const fresh = await orNothing(this.#fetch(folder, remote.url, "refs/heads", remote.access, only));
    if (fresh) return fresh;
    const known = this.#listing.origin;
    return known.length > 0 ? known : this.#fetch(folder, repo.path, `refs/remotes/${remote.name}`);
  }

  /** Brings the branches under `prefix`, or `only` one of them, into the repository at `into`. */
  async #fetch(into: string, from: string, prefix: string, settings: GitSettings = [], only = "*"): Promise<Heads> {
    const advertised = await userGit(into, ["ls-remote", "--", from, `${prefix}/${only}`], {
      settings,
      timeoutSeconds: ANSWER_SECONDS,
    });
    const key = `${from} ${prefix}`;
    const seen = this.#seen.get(key);
    if (seen?.advertised === advertised) return seen.heads;
    const kept = `refs/branches/${this.#scope}`;
    const options = ["--quiet", "--prune", "--no-tags", "--no-write-fetch-head"];
    await userGit(into, ["fetch", ...options, "--", from, `+${prefix}/${only}:${kept}/${only}`], { settings });
    const listed = await git(into, ["for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", kept]);
    const heads = listed
      .split("\n")
      .map((line) => line.split(" ") as Heads[number])
      .filter(([name]) => name && name !== "HEAD");
    this.#seen.set(key, { advertised, heads });
    return heads;
  }
}
