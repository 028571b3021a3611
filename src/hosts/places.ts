// What this host keeps on disk for work: sources, templates and workspaces.

import { hash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { messageOf, Refusal } from "../core/errors.ts";
import type { Home } from "../core/home.ts";
import type { WorkId } from "../core/ids.ts";
import { newId } from "../core/ids.ts";
import { NO_NEEDS, type Repo } from "../core/repos.ts";
import { isExposed } from "../core/work.ts";
import type { Branches } from "./git/branches.ts";
import { readIgnoredFiles } from "./git/ignored-files.ts";
import { locateRepository } from "./git/repository.ts";
import { Source } from "./git/source.ts";
import type { JobRequest } from "./host.ts";
import { runOnLog } from "./log-shell.ts";
import { MovedHome } from "./moved-home.ts";
import type { Run } from "./sandbox/command.ts";
import { findRegistries, type Registries } from "./sandbox/registries.ts";
import type { SandboxRuntime } from "./sandbox/runtime.ts";
import type { SiteParts } from "./sandbox/site.ts";
import type { WorkFacts } from "./shapes/work.ts";
import type { Recipe } from "./templates/build.ts";
import { Templates } from "./templates/templates.ts";
import type { Terms } from "./terms.ts";
import { onThisNode } from "./terms.ts";
import type { Assignment, Libraries, Project } from "./workspace/assignment.ts";
import { obtainLibraries } from "./workspace/libraries.ts";
import { templatesInUse, Workspace } from "./workspace/workspace.ts";

/** Perhaps after the name of a remote. */
const MAY_BE_DROVERS = /(^|\/)drover[/-]/;

export interface PlacesParts {
  home: Home;
  runtime: SandboxRuntime;
  terms: Terms;
  onBlocked(work: WorkId, host: string): void;
  onSetup(work: WorkId, isRunning: boolean): void;
}

export class Places {
  readonly workspaces = new Map<WorkId, Workspace>();
  readonly #parts: PlacesParts;
  readonly #folder: string;
  readonly #moved: MovedHome;
  readonly #templates: Templates;
  readonly #sources = new Map<string, Source>();
  #registries: Promise<Registries> | undefined;

  constructor(parts: PlacesParts) {
    this.#parts = parts;
    mkdirSync(parts.home.workspaces, { recursive: true });
    this.#folder = realpathSync(parts.home.workspaces);
    this.#moved = new MovedHome(parts.home);
    this.#templates = new Templates(this.#folder, () => templatesInUse(this.#folder));
  }

  registries(): Promise<Registries> {
    this.#registries ??= findRegistries();
    return this.#registries;
  }

  /** The request with its paths as they are now, once the files have followed a move of the home. */
  async located({ work, task, ...rest }: JobRequest): Promise<JobRequest> {
    await this.#moved.mended;
    return {
      ...rest,
      work: { ...work, checkout: work.checkout && this.#moved.checkoutNow(work.checkout) },
      task: task.kind === "checkout" ? { ...task, folder: this.#moved.checkoutNow(task.folder) } : task,
    };
  }

  dropUnusedTemplates(): void {
    this.#templates.dropUnused();
  }

  /** This many new workspaces may soon be asked for. */
  expect(count: number): void {
    this.#templates.prepareCopies(count, this.#parts.runtime.room);
  }

  /** Clones the repository if it has a URL. Refuses if work could not start on it. */
  async verify(given: Repo): Promise<void> {
    const repo = onThisNode(this.#parts.home, given);
    if (repo.url) await this.#sourceOf(repo).open(repo);
    const top = await locateRepository(repo.path).catch((error: unknown) => {
      throw new Refusal("invalid", `It ${messageOf(error)}`);
    });
    if (!repo.url && top !== repo.path)
      throw new Refusal("invalid", `It is only a part of the repository ${top}. Add that.`);
  }

  /** Work that starts from the user's uncommitted changes has a source of its own, which no other Worker can read. */
  #sourceOf(repo: Repo, work?: WorkFacts): Source {
    const { home, terms } = this.#parts;
    const isPublic = work?.isPublic ?? false;
    const owner = work?.start.kind === "uncommitted" ? work.id : undefined;
    const path = this.#moved.firstPathOf(repo.path);
    const key = owner || isPublic ? `${path} (${owner ?? "public"})` : path;
    const folder = join(home.sources, `${hash("sha256", key).slice(0, 16)}.git`);
    const lender = owner && !isPublic ? this.#sourceOf(repo) : undefined;
    const source = this.#sources.get(key) ?? new Source(folder, isPublic, terms.forgeLogin, lender);
    this.#sources.set(key, source);
    return source;
  }

  #branchesOf(repo: Repo, work: WorkFacts): Branches {
    const isOwn = work.isPrivate && work.origin.person.id === this.#parts.terms.person();
    return this.#sourceOf(repo, work).branches(work.isPublic ? "pushed" : isOwn ? "own" : "team");
  }

  hasFilesOf(work: WorkId): boolean {
    return existsSync(join(this.#folder, work, "files"));
  }

  /** `hidden` are the user's checkouts. */
  runOnLog(command: string, hidden: string[]): Promise<string> {
    const { home, runtime } = this.#parts;
    return runOnLog(
      join(this.#folder, newId("try")),
      home.log,
      { runtime, registries: this.registries(), hidden },
      command,
    );
  }

  assign(
    request: JobRequest,
    hosts: string[],
    signal: AbortSignal,
    onProgress: Run["onProgress"],
  ): Omit<Assignment, "offerTunnel"> {
    const { work, repo, checkouts = [], attachment, savesUnder = [] } = request;
    const site = {
      runtime: this.#parts.runtime,
      registries: this.registries(),
      objects: repo ? this.#sourceOf(repo, work).objects : [],
      hidden: checkouts,
      // Variables may hold secrets, which exposed work must not have.
      needs: { services: (repo ?? NO_NEEDS).services, env: repo && !isExposed(work) ? repo.env : {} },
      hosts,
    };
    const refused = new Set<string>();
    const onBlocked = (host: string): void => {
      if (!refused.has(host)) this.#parts.onBlocked(work.id, host);
      refused.add(host);
    };
    // Setup and checks depend on a commit alone, so only the Worker's own sandbox is shown other branches.
    const own = { ...site, objects: repo ? [...site.objects, this.#branchesOf(repo, work).folder] : [] };
    const workspace = this.workspaces.get(work.id) ?? new Workspace(join(this.#folder, work.id), { ...own, onBlocked });
    if (this.#moved.isNew && !this.workspaces.has(work.id) && this.hasFilesOf(work.id))
      workspace.news = `[Drover's home has been moved. Your working folder is now ${workspace.site.seen.files}.]`;
    this.workspaces.set(work.id, workspace);
    workspace.site.update(own);
    const project = repo && this.#projectOf(work, repo, site, signal);
    let libraries: Promise<Libraries> | undefined;
    const obtain = (): Promise<Libraries> => {
      const wanted = (request.libraries ?? []).map((each) => ({
        ...each,
        source: each.repo && this.#sourceOf(each.repo, { ...work, start: { kind: "default" } }),
      }));
      return obtainLibraries(workspace, wanted, this.#parts.terms.author());
    };
    return {
      work,
      workspace,
      project,
      attachment,
      savesUnder,
      libraries: () => {
        libraries ??= obtain();
        return libraries;
      },
      launchAgent: this.#parts.terms.launchAgent,
      checkouts: this.#parts.home.checkouts,
      room: this.#parts.runtime.room,
      signal,
      onBlocked,
      onProgress,
      enter: () => workspace.site.enter(signal, onProgress),
    };
  }

  #projectOf(work: WorkFacts, repo: Repo, site: Omit<SiteParts, "onBlocked">, signal: AbortSignal): Project {
    const { terms, onSetup } = this.#parts;
    const author = terms.author();
    const source = this.#sourceOf(repo, work);
    const whileSettingUp: Project["whileSettingUp"] = (setup) => {
      onSetup(work.id, true);
      return setup.finally(() => onSetup(work.id, false));
    };
    return {
      repo,
      source,
      branches: this.#branchesOf(repo, work),
      author,
      user: terms.person(),
      trustsCommits: terms.trustsCommits,
      whileSettingUp,
      withTemplate: async ({ commit, ...wanted }, use) => {
        const { tainted, isPublic, start } = work;
        await source.obtain(repo, commit);
        const files = isExposed(work) ? [] : await readIgnoredFiles(repo.path, repo.copy);
        const purpose = isPublic ? (tainted ? "public and tainted" : "public") : tainted ? "tainted" : "trusted";
        const branch = start.kind === "branch" ? start.name : start.kind === "pull" ? (work.pull?.branch ?? "") : "";
        const isWorkersTree = MAY_BE_DROVERS.test(branch);
        const recipe: Recipe = {
          repo,
          commit,
          start: start.kind,
          isWorkersTree,
          author,
          files,
          purpose,
          source,
          site,
          terms,
        };
        return this.#templates.with({ ...wanted, recipe, whileSettingUp, signal }, (template) => use(template, recipe));
      },
    };
  }
}
