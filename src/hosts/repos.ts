// The repositories that Drover works on, from the settings and the command line.
import { basename } from "node:path";
import type { ConfigFile } from "../core/config-file.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import { type Home, resolvePath } from "../core/home.ts";
import { log } from "../core/log.ts";
import type { Repo } from "../core/work.ts";
import { locateRepository } from "./repository.ts";

export interface RepoFlags {
  repo?: string;
  setup?: string;
  check?: string;
}

export async function findRepos(file: ConfigFile, home: Home, flags: RepoFlags): Promise<Repo[]> {
  const repos: Repo[] = [];
  for (const [name, { path, host, setup, check }] of Object.entries(file.config.repos)) {
    if (name === "none") throw file.faultAt(["repos", name], "is the name for no repository. Choose another.");
    if (host || !path) {
      log.warn(`The repository ${name} is left out: its host ${host} is not connected.`);
      continue;
    }
    const top = await locateRepository(resolvePath(path, home.root)).catch((error: unknown) => {
      throw file.faultAt(["repos", name, "path"], messageOf(error));
    });
    repos.push({ name, path: top, setup, check });
  }
  if (flags.repo !== undefined) return withRepoFrom(flags.repo, flags, repos);
  if (flags.setup ?? flags.check)
    throw new Refusal("invalid", "--setup and --check are for the repository in --repo. Add --repo PATH.");
  return repos;
}

/** If the settings name the same repository, its name and commands there still hold. */
async function withRepoFrom(typed: string, flags: RepoFlags, repos: Repo[]): Promise<Repo[]> {
  const path = await locateRepository(resolvePath(typed, process.cwd())).catch((error: unknown) => {
    throw new Refusal("invalid", `--repo ${messageOf(error)}`);
  });
  const known = repos.find((repo) => repo.path === path);
  const others = repos.filter((repo) => repo !== known);
  const folder = basename(path, ".git");
  const isTaken = ["none", ...others.map(({ name }) => name)].includes(folder);
  const name = known?.name ?? (isTaken ? path : folder);
  return [...others, { name, path, setup: flags.setup ?? known?.setup, check: flags.check ?? known?.check }];
}
