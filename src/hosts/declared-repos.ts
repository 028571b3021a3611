// The repositories that the settings and the command line name.

import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { ConfigFile } from "../core/config-file.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import type { ForgeRef } from "../core/forge.ts";
import { clonePathOf, type Home, resolvePath } from "../core/home.ts";
import { pathOnDevice } from "../core/hosts.ts";
import { log } from "../core/log.ts";
import {
  type Commands,
  type DeclaredRepo,
  holdsLogin,
  isCloneUrl,
  LOGIN_IN_URL,
  NO_NEEDS,
  nameFrom,
  type Repo,
} from "../core/repos.ts";
import { locateRepository } from "./git/repository.ts";
import { orNothing } from "./system/program.ts";

export interface RepoFlags {
  repo?: string;
  setup?: string;
  check?: string;
}

/** Those of the settings that cannot be opened, as when their disk is not mounted. They hold up only their own work. */
export class MissingRepos {
  readonly #faults = new Map<string, Refusal>();

  /** Returns the path that it will have once it is there. */
  add(typed: string, fault: Refusal): string {
    const path = realPathOf(typed);
    this.#faults.set(path, fault);
    return path;
  }

  problems(): string[] {
    return [...this.#faults.values()].map(({ message }) => `${message} Until then, work on that repository fails.`);
  }

  /** Returns whether any is back. */
  async lookAgain(): Promise<boolean> {
    const before = this.#faults.size;
    for (const path of this.#faults.keys())
      if ((await orNothing(locateRepository(path))) === path) this.#faults.delete(path);
    return this.#faults.size < before;
  }

  /** If none can be opened and none ever could, the settings are simply wrong. */
  requireSome(declared: DeclaredRepo[], known: Repo[]): void {
    const [fault] = this.#faults.values();
    const hasWorked = ({ name, path }: DeclaredRepo): boolean =>
      !this.#faults.has(path) || known.some((repo) => repo.name === name);
    if (fault && !declared.some(hasWorked)) throw fault;
  }
}

function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));
}

/** `cloneUrlOf` gives nothing for a forge that is not connected. Without `missing`, any that is missing is refused. */
export async function findDeclaredRepos(
  file: ConfigFile,
  home: Home,
  flags: RepoFlags,
  cloneUrlOf: (on: ForgeRef) => string | undefined,
  missing?: MissingRepos,
): Promise<DeclaredRepo[]> {
  const repos: DeclaredRepo[] = [];
  for (const [
    name,
    { path, url, host, github, gitea, public: isPublic, protected: _, agent: __, check, ...settings },
  ] of Object.entries(file.config.repos)) {
    if (name === "none") throw file.faultAt(["repos", name], "is the name for no repository. Choose another.");
    const named: ForgeRef | undefined = github
      ? { channel: "github", room: github }
      : gitea
        ? { channel: "gitea", room: gitea }
        : undefined;
    const cloneUrl = named && cloneUrlOf(named);
    const location = path ?? url ?? cloneUrl;
    if (named && !cloneUrl) {
      const problem = `needs DROVER_${named.channel.toUpperCase()}_TOKEN, which is not set`;
      if (!location && !host)
        throw file.faultAt(["repos", name, named.channel], `${problem}. Set it, or give a \`path\`.`);
      log.warn(`${name} gets branches but no pull requests: \`${named.channel}\` ${problem}.`);
    }
    const isItsOnly = !path && Object.values(file.config.repos).filter((repo) => repo.host === host).length === 1;
    const onDevice = host ? { path: pathOnDevice(host, path ?? name, isItsOnly), url: null, host } : undefined;
    const place =
      onDevice ??
      (await locate(location ?? "", home, home.root).catch((error: unknown) => {
        const fault = file.faultAt(["repos", name, path ? "path" : "url"], messageOf(error));
        if (!missing || !location || holdsLogin(location)) throw fault;
        return { path: missing.add(resolvePath(location, home.root), fault), url: null, host: null };
      }));
    repos.push({
      name,
      ...place,
      forge: cloneUrl ? named : null,
      isPublic,
      settings: { ...settings, ...checksFrom(check) },
    });
  }
  if (flags.repo !== undefined) return withRepoFrom(flags.repo, flags, home, repos);
  if (flags.setup ?? flags.check)
    throw new Refusal("invalid", "--setup and --check are for the repository in --repo. Add --repo PATH.");
  return repos;
}

/** If the settings name the same repository, its name and its other settings there still hold. */
async function withRepoFrom(
  location: string,
  flags: RepoFlags,
  home: Home,
  repos: DeclaredRepo[],
): Promise<DeclaredRepo[]> {
  const place = await locate(location, home, process.cwd()).catch((error: unknown) => {
    throw new Refusal("invalid", `--repo ${messageOf(error)}`);
  });
  const known = repos.find((repo) => repo.path === place.path);
  const others = repos.filter((repo) => repo !== known);
  const usual = nameFrom(place.url ?? place.path);
  const name = known?.name ?? (["none", ...others.map((repo) => repo.name)].includes(usual) ? location : usual);
  const settings = {
    ...NO_NEEDS,
    ...known?.settings,
    setup: flags.setup ?? known?.settings.setup,
    ...(flags.check !== undefined && checksFrom(flags.check)),
  };
  return [...others, { name, ...place, forge: known?.forge ?? null, isPublic: known?.isPublic ?? false, settings }];
}

function checksFrom(given: string | string[] | undefined): Commands {
  const [check, ...otherChecks] = [given ?? []].flat();
  return check === undefined ? {} : { check, otherChecks };
}

/** A URL is cloned when it is first needed, so that a start needs no network. */
async function locate(
  location: string,
  home: Home,
  from: string,
): Promise<Pick<DeclaredRepo, "path" | "url" | "host">> {
  if (holdsLogin(location)) throw new Refusal("invalid", LOGIN_IN_URL);
  if (isCloneUrl(location)) return { path: clonePathOf(home, location), url: location, host: null };
  return { path: await locateRepository(resolvePath(location, from)), url: null, host: null };
}
