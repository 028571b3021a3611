// Makes a template: the base commit, with all that setup installs. No model ever acts in one.

import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { JobResult } from "../../core/jobs.ts";
import { type Author, type Commands, NO_COMMAND, type Repo } from "../../core/repos.ts";
import { clipMiddle, fenced } from "../../core/text.ts";
import type { Start } from "../../core/work.ts";
import { keepOutOfCommits, USUALLY_IGNORED, withoutLitter } from "../clone/litter.ts";
import { chooseCommands, detectCommandsIn, readManifest } from "../detection/commands.ts";
import { git } from "../git/git.ts";
import { type IgnoredFile, writeIgnoredFiles } from "../git/ignored-files.ts";
import { fetchLargeFiles } from "../git/lfs.ts";
import { accessOf } from "../git/settings.ts";
import type { Source } from "../git/source.ts";
import { fetchSubmodules } from "../git/submodules.ts";
import { runSetupCommand } from "../sandbox/command.ts";
import { place } from "../sandbox/placement.ts";
import type { Sharing } from "../sandbox/runtime.ts";
import { Site } from "../sandbox/site.ts";
import { filesHolding, isReal, linksHolding, removeTrees, writePlainFile } from "../system/folders.ts";
import { checksThatDownload, downloadCommands } from "./downloads.ts";
import { type Inputs, watchInputs } from "./inputs.ts";
import { splitIntoLayers } from "./layers.ts";
import {
  gatherLogins,
  type Logins,
  lendLogins,
  NO_LOGINS,
  variablesNamedIn,
  wipeLogins,
  withoutLogins,
} from "./logins.ts";
import { type Conditions, type Trial, trialKey, tryCheck } from "./trial.ts";

const READS_HISTORY = /\bgit +(archive|show|cat-file|clone|worktree|ls-files|ls-tree)\b/;
/** A file's change time comes from a coarse clock. */
const CLOCK_GRAIN_MS = 20;

interface FirstTrial {
  key: string;
  result: Trial;
}

interface SetupOutcome {
  setup?: JobResult;
  hasDownloadFailed?: boolean;
  ignored: string[];
  read: string[] | undefined;
}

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
  /** Where the commit comes from. The user's uncommitted changes are for one work item alone. */
  start: Start["kind"];
  /** The commit is on a branch of Drover's, so a model has written it. */
  isWorkersTree: boolean;
  author: Author;
  files: IgnoredFile[];
  /** Only for `trusted` work may the user's logins be used. */
  purpose: "trusted" | "public" | "tainted" | "public and tainted";
  source: Source;
  site: Conditions;
  terms: BuildTerms;
}

export interface Built {
  sharing: Sharing;
  inputs: Inputs;
  /** Setup was lent a login, and may not work without. */
  hadLogins: boolean;
  /** The ignored paths that setup made. Folders end in a slash. */
  ignored: string[];
  /** The ignored files that came from the user's checkout. */
  copied: string[];
  checkoutMs: number;
  detected: Commands;
  /** Those in force when it was made. */
  commands: Commands;
  /** What a Worker should know about how it was made. */
  notes: string[];
  hasSetupFailed: boolean;
  /** Set if setup or a download failed. New work then tries again. */
  setupFailure?: string;
  /** The hosts that setup was refused. */
  blocked: string[];
  /** The hosts that were open, if setup or a download failed. With any more, only a new template can try again. */
  downloadFailedWith?: string[];
  /** Files and links that name the template's own folder, as a virtual environment's do. */
  selfReferences: string[];
}

/** Comes with the first trial of the check, if that was made. */
export async function buildTemplate(
  folder: string,
  recipe: Recipe,
  signal: AbortSignal,
): Promise<Built & { trial?: FirstTrial }> {
  const { repo, purpose } = recipe;
  const sharing = await recipe.site.runtime.sharing();
  const blocked = new Set<string>();
  const files = join(folder, "files");
  if (sharing !== "none") place(folder, []);
  const { notes, isWhole, checkoutMs } = await checkOut(files, recipe);
  const copied = await writeIgnoredFiles(files, recipe.files);
  const { commands: detected, consulted } = detectCommandsIn(files);
  const commands = chooseCommands(repo, detected);

  const mayNeedLogins = commands.setup || (repo.setup !== NO_COMMAND && checksThatDownload(commands).length > 0);
  const logins =
    mayNeedLogins && purpose === "trusted" && recipe.terms.lendsLogins && !recipe.isWorkersTree
      ? await gatherLogins(repo.path, recipe.site.hosts)
      : NO_LOGINS;
  const needs = { services: recipe.site.needs.services, env: { ...logins.variables, ...recipe.site.needs.env } };
  const site = new Site(folder, { ...recipe.site, needs, onBlocked: (host) => blocked.add(host) });
  await site.furnish();
  const steps = { command: commands.setup, downloads: downloadCommands(commands, logins) };
  const { setup, hasDownloadFailed, ignored, read }: SetupOutcome =
    steps.command || steps.downloads.length > 0
      ? await runSetup(site, recipe, steps, logins, signal)
      : { ignored: [], read: [] };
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

  const isTried = !repo.surveyed && setup?.ok !== false;
  const trial = isTried && commands.check ? await firstTrial(folder, recipe, commands.check, signal) : undefined;
  if (![files, site.home].every(isReal))
    throw new Refusal("conflict", "The repository's setup or check has moved its own folder.");
  const isSmall = sharing === "layered" && !(await splitIntoLayers(folder, ignored, copied));
  const id = basename(folder);
  const selfReferences =
    sharing === "none" ? (await Promise.all([filesHolding(folder, [id]), linksHolding(folder, id)])).flat() : [];
  const inputs = {
    paths: [...new Set([...consulted, ...(read ?? [])])],
    // Git reads a commit without touching its files.
    isAll: !read || READS_HISTORY.test(commands.setup ?? ""),
    command: commands.setup ?? "",
    isInstaller: commands.setup === detected.setup,
  };
  const setupFailure = setup?.ok === false ? setup.text : isWhole ? undefined : notes.join("\n");
  return {
    sharing: isSmall ? "placed" : sharing,
    inputs,
    hadLogins: logins.traces.length > 0,
    checkoutMs,
    detected,
    commands,
    notes,
    hasSetupFailed: setup?.ok === false,
    setupFailure,
    blocked: [...blocked],
    downloadFailedWith: hasDownloadFailed || setupFailure !== undefined ? recipe.site.hosts : undefined,
    ignored,
    copied,
    selfReferences,
    trial,
  };
}

/** It is made in the template itself, where what it downloads and compiles warms the caches for every Worker. */
async function firstTrial(folder: string, recipe: Recipe, check: string, signal: AbortSignal): Promise<FirstTrial> {
  const blocked = new Set<string>();
  const site = new Site(folder, { ...recipe.site, onBlocked: (host) => blocked.add(host) });
  try {
    await site.furnish();
    const run = { ...(await site.enter(signal)), isAwaited: true };
    const result = await withoutLitter(run, async () =>
      tryCheck(run, check, { blocked, trouble: await site.serve(run) }),
    );
    return { key: trialKey(recipe.commit, check, recipe.site), result };
  } finally {
    await site.close();
    await removeTrees(site.temporary);
  }
}

/** A submodule or a large file that cannot be had is no reason to hold up work that may not need it. */
async function checkOut(
  files: string,
  { repo, commit, author, source, purpose, terms }: Recipe,
): Promise<{ notes: string[]; isWhole: boolean; checkoutMs: number }> {
  await source.lend(files, "checkout");
  await mkdir(join(files, ".git/hooks"));
  await writePlainFile(files, ".git/info/exclude", `${USUALLY_IGNORED.join("\n")}\n`);
  // A copy keeps only a file's size and time of change, and git would otherwise read every file again.
  const settings = {
    "user.name": author.name,
    "user.email": author.email,
    "core.checkStat": "minimal",
    "core.trustCtime": "false",
  };
  for (const [key, value] of Object.entries(settings)) await git(files, ["config", key, value]);
  const startedAt = performance.now();
  await git(files, ["checkout", "--quiet", "--detach", commit]);
  const checkoutMs = performance.now() - startedAt;
  if (purpose !== "trusted") return { notes: [], isWhole: true, checkoutMs };

  const notes: string[] = [];
  const noting = (what: string) => (error: unknown) =>
    void notes.push(`${what} could not be fetched. ${messageOf(error)}`);
  const access = (await source.remote(repo))?.access ?? (await accessOf(repo.path));
  await fetchLargeFiles(files, repo.path, source.folder, access, terms.trustsCommits).catch(noting("Git LFS files"));
  await fetchSubmodules(files, repo.path, access, terms.trustsCommits).catch(noting("Submodules"));
  return { notes, isWhole: notes.length === 0, checkoutMs };
}

async function runSetup(
  site: Site,
  { source, commit, site: { registries } }: Recipe,
  { command, downloads }: { command?: string; downloads: string[] },
  logins: Logins,
  signal: AbortSignal,
): Promise<SetupOutcome> {
  await sleep(CLOCK_GRAIN_MS);
  const since = Date.now() - CLOCK_GRAIN_MS / 2;
  await lendLogins(site.home, logins, await registries);
  try {
    const run = await site.enter(signal);
    const checkout = { files: site.files, history: source.folder, commit };
    const runStep = async (step: string): Promise<JobResult> => {
      const result = await runSetupCommand(run, step);
      return { ...result, text: withoutLogins(result.text, logins) };
    };
    const { result, paths } = await watchInputs(checkout, async () => {
      const setup = command ? await runStep(command) : undefined;
      const results: JobResult[] = [];
      for (const download of downloads) results.push(await withoutLitter(run, () => runStep(download)));
      return { setup, hasDownloadFailed: results.some(({ ok }) => !ok) };
    });
    return { ...result, ignored: await keepOutOfCommits(run), read: paths };
  } finally {
    // Nothing that setup started may still be running, with a login in its memory, when they are wiped.
    await site.close();
    await removeTrees(site.temporary);
    await wipeLogins(site.folder, logins, since);
  }
}
