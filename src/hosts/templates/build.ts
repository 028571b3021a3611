// Makes a template: the base commit, with all that setup installs. No model ever acts in one.

import { lstatSync, readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/errors.ts";
import type { JobResult } from "../../core/jobs.ts";
import { type Author, type Commands, NO_COMMAND, type Repo } from "../../core/repos.ts";
import { clipMiddle, fenced } from "../../core/text.ts";
import { ignoredPaths, keepOutOfCommits, removeAllBut } from "../clone/check-tree.ts";
import { type Installed, takeInventory } from "../clone/installed.ts";
import { accessOf, git } from "../git/git.ts";
import { type IgnoredFile, writeIgnoredFiles } from "../git/ignored-files.ts";
import { fetchLargeFiles } from "../git/lfs.ts";
import type { Source } from "../git/source.ts";
import { fetchSubmodules } from "../git/submodules.ts";
import { runSetupCommand } from "../sandbox/command.ts";
import { Site, type SiteParts } from "../sandbox/site.ts";
import { findProgram } from "../sandbox/view.ts";
import { filesHolding, linksHolding, removeTrees } from "../system/folders.ts";
import { detectCommands } from "./detect.ts";
import {
  gatherLogins,
  type Logins,
  lendLogins,
  NO_LOGINS,
  variablesNamedIn,
  wipeLogins,
  withoutLogins,
} from "./logins.ts";
import { type Trial, trialKey, tryCheck } from "./trial.ts";

const MAX_MANIFEST_BYTES = 20_000_000;
/** A file's change time comes from a coarse clock. */
const CLOCK_GRAIN_MS = 20;

export interface BuildTerms {
  /** Whether a repository's setup gets the user's logins to package registries. */
  lendsLogins: boolean;
  /** Whether a commit may name any place to fetch its submodules and large files from. */
  trustsCommits: boolean;
}

/** All that goes into a template. */
export interface Recipe {
  repo: Repo;
  commit: string;
  /** The commit may hold the user's uncommitted changes, which are for one work item alone. */
  isSnapshot: boolean;
  author: Author;
  files: IgnoredFile[];
  /** Only for `trusted` work may the user's logins be used. */
  purpose: "trusted" | "public" | "tainted" | "public and tainted";
  source: Source;
  site: Omit<SiteParts, "onBlocked">;
  terms: BuildTerms;
}

export interface Built extends Installed {
  detected: Commands;
  /** Those in force when it was made. */
  commands: Commands;
  /** What a Worker should know about how it was made. */
  notes: string[];
  /** Set if setup failed. Such a template serves those who waited for it, and no later work. */
  setupFailure?: string;
  /** The hosts that setup was refused. */
  blocked: string[];
  /** Files and links that name the template's own folder, as a virtual environment's do. */
  selfReferences: string[];
  /** How each check has gone on this commit, run by run. */
  baseRuns: Record<string, Trial[]>;
}

export async function buildTemplate(folder: string, recipe: Recipe, signal: AbortSignal): Promise<Built> {
  const { repo, purpose } = recipe;
  const blocked = new Set<string>();
  const files = join(folder, "files");
  const { notes, isWhole } = await checkOut(files, recipe);
  const copied = await writeIgnoredFiles(files, recipe.files);
  const detected = detectCommandsIn(files);
  const commands = chooseCommands(repo, detected);

  const logins =
    commands.setup && purpose === "trusted" && recipe.terms.lendsLogins
      ? await gatherLogins(repo.path, recipe.site.hosts)
      : NO_LOGINS;
  const needs = { services: recipe.site.needs.services, env: { ...logins.variables, ...recipe.site.needs.env } };
  const site = new Site(folder, { ...recipe.site, needs, onBlocked: (host) => blocked.add(host) });
  await site.furnish();
  const { setup, ignored } = await runSetup(site, commands.setup, logins, signal);
  if (setup?.ok) notes.push(`The repository's setup has been run: ${commands.setup}`);
  if (setup?.ok === false) {
    notes.push(`The repository's setup failed: ${commands.setup}\n${fenced(clipMiddle(setup.text, 4000))}`);
    const projectFiles = [".npmrc", ".yarnrc.yml", "requirements.txt"].flatMap(
      (name) => readManifest(files, name) ?? [],
    );
    const lacking = variablesNamedIn(projectFiles).filter((name) => !(name in needs.env));
    if (logins !== NO_LOGINS && lacking.length > 0)
      notes.push(
        `Setup is not given ${lacking.join(", ")}, which the repository's files name. The person lends a variable by naming it in their own ~/.npmrc or pip.conf.`,
      );
  }

  // The first trial of the check is made here, where what it downloads and compiles warms the caches for every Worker.
  const baseRuns: Built["baseRuns"] = {};
  if (!repo.surveyed && commands.check && setup?.ok !== false) {
    const trial = await tryCheck(folder, recipe.site, commands.check, signal, {
      afterwards: (run) => removeAllBut(run, ignored),
    });
    baseRuns[trialKey(commands.check, recipe.site)] = [trial];
  }
  const id = basename(folder);
  const selfReferences = (await Promise.all([filesHolding(folder, [id]), linksHolding(folder, id)])).flat();
  const setupFailure = setup?.ok === false ? setup.text : isWhole ? undefined : notes.join("\n");
  const inventory = await takeInventory(folder, { ignored, copied });
  return {
    detected,
    commands,
    notes,
    setupFailure,
    blocked: [...blocked],
    copied,
    ignored,
    inventory,
    selfReferences,
    baseRuns,
  };
}

/** A submodule or a large file that cannot be had is no reason to hold up work that may not need it. */
async function checkOut(
  files: string,
  { repo, commit, author, source, purpose, terms }: Recipe,
): Promise<{ notes: string[]; isWhole: boolean }> {
  await source.lend(files, "checkout");
  await mkdir(join(files, ".git/hooks"));
  // A copy keeps only a file's size and time of change, and git would otherwise read every file again.
  const settings = {
    "user.name": author.name,
    "user.email": author.email,
    "core.checkStat": "minimal",
    "core.trustCtime": "false",
  };
  for (const [key, value] of Object.entries(settings)) await git(files, ["config", key, value]);
  await git(files, ["checkout", "--quiet", "--detach", commit]);
  if (purpose !== "trusted") return { notes: [], isWhole: true };

  const notes: string[] = [];
  const noting = (what: string) => (error: unknown) =>
    void notes.push(`${what} could not be fetched. ${messageOf(error)}`);
  const access = (await source.remote(repo))?.access ?? (await accessOf(repo.path));
  await fetchLargeFiles(files, repo.path, source.folder, access, terms.trustsCommits).catch(noting("Git LFS files"));
  await fetchSubmodules(files, repo.path, access, terms.trustsCommits).catch(noting("Submodules"));
  return { notes, isWhole: notes.length === 0 };
}

async function runSetup(
  site: Site,
  command: string | undefined,
  logins: Logins,
  signal: AbortSignal,
): Promise<{ setup: JobResult | undefined; ignored: string[] }> {
  await sleep(CLOCK_GRAIN_MS);
  const since = Date.now() - CLOCK_GRAIN_MS / 2;
  await lendLogins(site.home, logins);
  try {
    const run = await site.enter(signal);
    const result = command === undefined ? undefined : await runSetupCommand(run, command);
    const setup = result && { ...result, text: withoutLogins(result.text, logins) };
    await keepOutOfCommits(run);
    return { setup, ignored: await ignoredPaths(run) };
  } finally {
    // Nothing that setup started may still be running, with a login in its memory, when they are wiped.
    await site.close();
    await removeTrees(site.temporary);
    await wipeLogins(site.folder, site.home, logins, since);
  }
}

export function detectCommandsIn(files: string): Commands {
  return detectCommands({
    read: (name) => readManifest(files, name),
    has: (program) => findProgram(program) !== undefined,
  });
}

export function chooseCommands(set: Commands, detected: Commands): Commands {
  const choose = (key: keyof Commands): string | undefined =>
    set[key] === NO_COMMAND ? undefined : (set[key] ?? detected[key]);
  return { setup: choose("setup"), check: choose("check") };
}

/** Only a plain file: this runs outside the sandbox, where a link could lead anywhere. */
function readManifest(folder: string, name: string): string | undefined {
  const path = join(folder, name);
  const info = lstatSync(path, { throwIfNoEntry: false });
  if (!info?.isFile()) return undefined;
  return info.size > MAX_MANIFEST_BYTES ? "" : new TextDecoder().decode(readFileSync(path));
}
