// Keeps the latest templates of each repository, and builds each one once however many Workers wait for it.

import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { DAY_MS, HOUR_MS } from "../../core/durations.ts";
import { newId } from "../../core/ids.ts";
import { log } from "../../core/log.ts";
import { chooseCommands } from "../detection/commands.ts";
import { NO_SPACE, type Room } from "../limits/room.ts";
import { recordsOf } from "../sandbox/placement.ts";
import type { Sharing } from "../sandbox/runtime.ts";
import { passedVariables } from "../sandbox/view.ts";
import { removeTrees } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import { buildTemplate, type Recipe } from "./build.ts";
import { SharedTasks } from "./shared-tasks.ts";
import { recordFileOf, Template, type TemplateRecord } from "./template.ts";

const KEPT_PER_REPO = 2;
const UNUSED_FOR_MS = 14 * DAY_MS;
const FAILURE_STANDS_MS = HOUR_MS;

export interface Request {
  recipe: Recipe;
  /** The name of a template that is taken, if it is still there, whatever the recipe says. */
  preferred?: string;
  /** It has had no workspace yet, and its person may just have mended what made setup fail. */
  isNewWork: boolean;
  /** Is put around the wait for a template that has to be built. */
  whileSettingUp: (building: Promise<Template>) => Promise<Template>;
  signal: AbortSignal;
}

export class Templates {
  readonly #folder: string;
  readonly #inUse: () => Set<string>;
  readonly #all = new Set<Template>();
  #latest: Template | undefined;
  readonly #builds = new SharedTasks<Template>();

  /**
   * Templates lie among the workspaces. What a killed process left half made there is removed.
   * `inUse` gives the names of those that workspaces were made from, and may still share files with.
   */
  constructor(workspaces: string, inUse: () => Set<string>) {
    this.#folder = workspaces;
    this.#inUse = inUse;
    const names = readdirSync(workspaces).flatMap((name) => /^(tpl|spr|try)_\w+/.exec(name)?.[0] ?? []);
    for (const folder of new Set(names.map((name) => join(workspaces, name)))) {
      const record = recordFileOf(folder);
      if (existsSync(record)) this.#all.add(new Template(folder, JSON.parse(readFileSync(record, "utf8"))));
      else removeTrees(folder, recordsOf(folder)).catch((error: unknown) => log.error(`Removing ${folder}`, error));
    }
  }

  /** The template is not removed while `use` runs. */
  async with<Result>(
    { recipe, preferred, isNewWork, whileSettingUp, signal }: Request,
    use: (template: Template) => Promise<Result>,
  ): Promise<Result> {
    const key = keyOf(recipe, await recipe.site.runtime.sharing());
    const template =
      this.#all.values().find(({ folder }) => basename(folder) === preferred) ??
      (await this.#findServing(key, recipe, ({ setupFailure }) => setupFailure === undefined)) ??
      (isNewWork ? undefined : await this.#findServing(key, recipe, failsForNow)) ??
      (await whileSettingUp(
        this.#builds.join(
          `${key} ${recipe.commit} ${recipe.isWorkersTree} ${recipe.repo.setup} ${recipe.site.hosts}`,
          signal,
          (wanted) => this.#build(key, recipe, wanted),
        ),
      ));
    template.users++;
    template.record.usedAt = Date.now();
    this.#latest = template;
    try {
      await template.save();
      return await use(template);
    } finally {
      template.users--;
      this.#prune();
    }
  }

  /** The template that was used last is the best guess at the one that new work will need. */
  prepareCopies(count: number, room: Room): void {
    for (const template of this.#all)
      void orNothing(template === this.#latest ? template.keepSpares(count, room) : template.dropSpares("guessed"));
  }

  /** For a disk that is short of room. */
  dropUnused(): void {
    for (const template of this.#all) void orNothing(template.dropSpares("all"));
    this.#prune(0);
  }

  #prune(kept = KEPT_PER_REPO): void {
    const unwanted = [...Map.groupBy(this.#all, ({ record }) => record.repo).values()].flatMap((templates) =>
      newestFirst(templates).filter(
        ({ users, record }, rank) => users === 0 && (rank >= kept || Date.now() - record.usedAt > UNUSED_FOR_MS),
      ),
    );
    if (unwanted.length === 0) return;
    const inUse = this.#inUse();
    for (const template of unwanted.filter(({ folder }) => !inUse.has(basename(folder)))) {
      this.#all.delete(template);
      template.remove().catch((error: unknown) => log.error(`Removing ${template.folder}`, error));
    }
  }

  async #findServing(
    key: string,
    recipe: Recipe,
    isWanted: (record: TemplateRecord) => boolean,
  ): Promise<Template | undefined> {
    const { commit, source } = recipe;
    const usable = newestFirst([...this.#all]).filter(
      ({ record }) => record.key === key && isUsable(record, recipe) && isWanted(record),
    );
    const own = usable.find(({ record }) => record.commit === commit);
    if (own) return own;
    for (const template of usable.filter(({ record }) => record.isReusable)) {
      const serves =
        (await template.serves(commit, source.folder)) && !(await template.lacksLargeFilesOf(commit, source.folder));
      // It may have been removed meanwhile.
      if (serves && this.#all.has(template)) return template;
    }
    return undefined;
  }

  async #build(key: string, recipe: Recipe, signal: AbortSignal): Promise<Template> {
    const folder = join(this.#folder, newId("tpl"));
    // Caches that were filled with the user's logins are not for tainted work, and what that fills is for no other.
    const repo = `${recipe.repo.path} (${recipe.purpose})`;
    try {
      await recipe.site.runtime.room.take(NO_SPACE, signal, () => this.#warmUp(folder, repo));
      const { trial, ...built } = await buildTemplate(folder, recipe, signal);
      signal.throwIfAborted();
      const [last] = newestFirst([...this.#all]).filter(({ record }) => record.key === key);
      const isRepeat = last?.record.setupFailure !== undefined;
      // Only what the default branch leaves in the caches warms up another template.
      const template = new Template(folder, {
        ...built,
        commit: recipe.commit,
        // A setup could hide what it reads, and only the default branch's is known to be the team's own.
        isReusable: recipe.start === "default",
        isWorkersTree: recipe.isWorkersTree,
        repo: recipe.start === "default" ? repo : `${repo} (off the default branch)`,
        key,
        usedAt: Date.now(),
        failedAgainAt: isRepeat && built.setupFailure !== undefined ? Date.now() : undefined,
      });
      if (trial) template.trials.set(trial.key, trial.result);
      this.#all.add(template);
      return template;
    } catch (error) {
      await removeTrees(folder, recordsOf(folder));
      throw error;
    }
  }

  async #warmUp(folder: string, repo: string): Promise<void> {
    const [latest] = newestFirst([...this.#all].filter(({ record }) => record.repo === repo));
    if (!latest) return;
    latest.users++;
    await latest.lendHome(folder).finally(() => latest.users--);
  }
}

/** A setup that was found is saved as a setting afterwards, so it is compared as it was run and not as it was set. */
function isUsable(
  { commands, detected, downloadFailedWith, isWorkersTree }: TemplateRecord,
  { repo, ...recipe }: Recipe,
): boolean {
  if (downloadFailedWith && recipe.site.hosts.some((host) => !downloadFailedWith.includes(host))) return false;
  const isTrusted = !isWorkersTree || recipe.isWorkersTree;
  return isTrusted && commands.setup === chooseCommands(repo, detected).setup;
}

/** One failure may be the network's. After a second, to install again for every check would only waste time. */
function failsForNow({ failedAgainAt = 0 }: TemplateRecord): boolean {
  return Date.now() - failedAgainAt < FAILURE_STANDS_MS;
}

function keyOf({ repo, author, files, purpose, site, source }: Recipe, sharing: Sharing): string {
  const facts = [
    repo.path,
    source.folder,
    sharing,
    author,
    purpose,
    site.needs.env,
    files.map(({ path, digest }) => [path, digest]),
    passedVariables().PATH,
  ];
  return hash("sha256", JSON.stringify(facts));
}

function newestFirst(templates: Template[]): Template[] {
  return templates.toSorted((a, b) => b.record.usedAt - a.record.usedAt);
}
