// What this host keeps on disk for work: sources, templates and workspaces.
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Home } from "../core/home.ts";
import type { WorkId } from "../core/ids.ts";
import { type Author, NO_NEEDS, type Repo } from "../core/repos.ts";
import type { Work } from "../core/work.ts";
import { readIgnoredFiles } from "./git/ignored-files.ts";
import { Source } from "./git/source.ts";
import type { Run } from "./sandbox/command.ts";
import { findRegistries, type Registries } from "./sandbox/registries.ts";
import type { SandboxRuntime } from "./sandbox/runtime.ts";
import type { SiteParts } from "./sandbox/site.ts";
import { Templates } from "./templates/templates.ts";
import type { Assignment, Project } from "./workspace/assignment.ts";
import { Workspace } from "./workspace/workspace.ts";

export interface PlacesParts {
  home: Home;
  runtime: SandboxRuntime;
  author: Author;
  onBlocked(work: WorkId, host: string): void;
}

/** A work item as it stands when one of its jobs starts. */
export interface Situation {
  work: Work;
  repo: Repo | undefined;
  /** The hosts that it may reach. */
  hosts: string[];
  /** The paths of all the user's repositories. */
  checkouts: string[];
}

export class Places {
  readonly registries: Promise<Registries> = findRegistries();
  readonly workspaces = new Map<WorkId, Workspace>();
  readonly #parts: PlacesParts;
  readonly #folder: string;
  readonly #templates: Templates;
  readonly #sources = new Map<string, Source>();

  constructor(parts: PlacesParts) {
    this.#parts = parts;
    mkdirSync(parts.home.workspaces, { recursive: true });
    this.#folder = realpathSync(parts.home.workspaces);
    this.#templates = new Templates(this.#folder);
  }

  sourceOf({ path }: Repo): Source {
    const source = this.#sources.get(path) ?? new Source(this.#parts.home.sources, path);
    this.#sources.set(path, source);
    return source;
  }

  assign(situation: Situation, signal: AbortSignal, onProgress: Run["onProgress"]): Assignment {
    const { work, repo, hosts, checkouts } = situation;
    const site = {
      runtime: this.#parts.runtime,
      registries: this.registries,
      objects: repo && this.sourceOf(repo).objects,
      hidden: checkouts,
      // Variables may hold secrets, which tainted work must not have.
      needs: { services: (repo ?? NO_NEEDS).services, env: repo && !work.tainted ? repo.env : {} },
      hosts,
    };
    const refused = new Set<string>();
    const onBlocked = (host: string): void => {
      if (!refused.has(host)) this.#parts.onBlocked(work.id, host);
      refused.add(host);
    };
    const workspace =
      this.workspaces.get(work.id) ?? new Workspace(join(this.#folder, work.id), { ...site, onBlocked });
    this.workspaces.set(work.id, workspace);
    workspace.site.update(site);
    const project = repo && this.#projectOf(work, repo, site, signal);
    return { work, workspace, project, signal, onBlocked, enter: () => workspace.site.enter(signal, onProgress) };
  }

  #projectOf({ base, tainted }: Work, repo: Repo, site: Omit<SiteParts, "onBlocked">, signal: AbortSignal): Project {
    const { author } = this.#parts;
    const source = this.sourceOf(repo);
    return {
      repo,
      source,
      author,
      withTemplate: async (use) => {
        if (!base) throw new Error("The work has no base commit yet");
        const files = tainted ? [] : await readIgnoredFiles(repo.path, repo.copy);
        const recipe = { repo, commit: base.commit, author, files, isTrusted: !tainted, source, site };
        return this.#templates.with(recipe, signal, (template) => use(template, recipe));
      },
    };
  }
}
